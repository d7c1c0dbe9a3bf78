"""The tasks that publish images."""

from gpubox.cli.tasks.ci import ci, plan
from gpubox.cli.tasks.push import push
from gpubox.cli.tasks.releases import promote, pull, rollback
from gpubox.cli.tasks.report import report

TASKS = [plan, ci, push, pull, promote, rollback, report]
