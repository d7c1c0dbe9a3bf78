# yaml-language-server: $schema=../docs/recipe.schema.json
version: 1
description: JupyterLab, with its token on
needs:
  torch: ">=2"
pip: [jupyterlab, nbclient]
checks:
  notebook:
    devices: [cpu, gpu]
    run: python run_notebook.py
    files: checks/run_notebook.py
  token:
    server: jupyter lab --no-browser --allow-root --ip 127.0.0.1 --port "$PORT"
    run: python lab_token.py
    files: checks/lab_token.py
