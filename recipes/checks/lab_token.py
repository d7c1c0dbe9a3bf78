"""JupyterLab on $PORT serves whoever has its token, and nobody else."""

import os
import sys

import requests
from jupyter_server.serverapp import list_running_servers

address = f"http://127.0.0.1:{os.environ['PORT']}"
if requests.get(f"{address}/api/kernels").ok:
    sys.exit("JupyterLab answers with no token")
[server] = list_running_servers()
page = requests.get(f"{address}/lab", headers={"Authorization": f"token {server['token']}"})
if not page.ok or "JupyterLab" not in page.text:
    sys.exit(f"JupyterLab does not open with its own token (status {page.status_code})")
print("it opens with its token, and refuses a request without")
