"""The tasks that publish images."""

from gpubox.tasks.ci import ci, plan
from gpubox.tasks.push import push
from gpubox.tasks.releases import promote, pull, rollback
from gpubox.tasks.report import report

TASKS = [plan, ci, push, pull, promote, rollback, report]
