"""Stands in for LSF 10.1's bsub and bjobs, as LSF cannot be had. Usage: FOLDER bsub|bjobs ARGUMENT...

It takes only options of IBM's command reference, in their documented forms, and answers as published output of LSF
does; only its complaints about malformed options are its own. A job runs at once, before bsub returns.
With a file named `down` in the folder, the daemon is out of reach.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

folder, name, *arguments = sys.argv[1:]
store = Path(folder, "jobs.json")
jobs = json.loads(store.read_text()) if store.exists() else {}
FORMS = {
    "-J": r"\S+",
    "-n": r"\d+",
    "-M": r"\d+[KMGT]B",
    "-W": r"(\d+:)?\d+",
    "-q": r"\S+",
    "-P": r"\S+",
    "-o": r".+",
    "-gpu": r"num=\d+(:j_exclusive=(yes|no))?",
    "-R": r"((span\[hosts=1]|rusage\[mem=\d+[KMGT]B/host]|select\[[^]]+]) ?)+",
    "-w": r"done\(\d+\)( && done\(\d+\))*",
}


def refuse(text):
    print(f"{text} Job not submitted.", file=sys.stderr)
    sys.exit(255)


class Parser(argparse.ArgumentParser):
    def error(self, message):
        print(f"bsub: illegal option -- {message}", file=sys.stderr)
        sys.exit(255)


def read_options():
    parser = Parser(allow_abbrev=False)
    for flag in FORMS:
        parser.add_argument(flag, action="append", default=[])
    for flag in ("-x", "-ti", "-I", "-Is"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    script = "" if parser.parse_args(arguments).command else sys.stdin.read()
    # From anywhere in the script.
    directives = [word for line in re.findall(r"^#BSUB (.*)", script, re.MULTILINE) for word in shlex.split(line)]
    options = parser.parse_args([*directives, *arguments])
    for flag, form in FORMS.items():
        for value in getattr(options, flag[1:]):
            if not re.fullmatch(form, value):
                refuse(f"{value}: Bad argument for option {flag}.")
    return options, script


def bsub():
    options, script = read_options()
    parents = re.findall(r"\d+", "".join(options.w))
    if options.ti and not parents:
        refuse("-ti is valid only with -w.")
    for queue in set(options.q) - {"normal", "gpu"}:
        refuse(f"{queue}: No such queue.")
    for parent in parents - jobs.keys():
        refuse(f"{parent}: No matching job found.")
    job = str(1131 + len(jobs))
    print("Job is submitted to <default> project.")
    print(f"Job <{job}> is submitted to {f'queue <{options.q[-1]}>' if options.q else 'default queue <normal>'}.")
    sys.stdout.flush()

    env, code, record = {**os.environ, "LSB_JOBID": job}, 0, {"STAT": "PEND", "EXIT_CODE": "", "EXIT_REASON": ""}
    if options.I or options.Is:
        print("<<Waiting for dispatch ...>>\n<<Starting on node>>", file=sys.stderr, flush=True)
        # LSF joins the words, and gives them to a shell.
        sys.exit(subprocess.run(" ".join(options.command), shell=True, env=env).returncode)
    if all(jobs[parent]["STAT"] == "DONE" for parent in parents):
        (spooled := Path(folder, f"{job}.sh")).write_text(script)
        with Path(options.o[-1].replace("%J", job)).open("a") as log:
            code = subprocess.run(["bash", spooled], env=env, stdout=log, stderr=log).returncode
            log.write(f"\n{'-' * 60}\nSender: LSF System <lsfadmin@node>\n\n# LSBATCH: User input\n{script}")
        record |= {"STAT": "EXIT", "EXIT_CODE": str(code)} if code else {"STAT": "DONE"}
    elif options.ti:
        reason = "TERM_ORPHAN_SYSTEM: The orphan job was automatically terminated by LSF"
        record |= {"STAT": "EXIT", "EXIT_REASON": reason}
    store.write_text(json.dumps(jobs | {job: record}))


def bjobs():
    as_json, output, fields, job = arguments
    assert (as_json, output) == ("-json", "-o")
    record = {"JOBID": job, "ERROR": f"Job <{job}> is not found"}
    if job in jobs:
        record = {field: ({"JOBID": job} | jobs[job])[field] for field in fields.upper().split()}
    print(json.dumps({"COMMAND": "bjobs", "JOBS": 1, "RECORDS": [record]}, indent=2))


if Path(folder, "down").exists():
    print("LSF is down. Please wait ...", file=sys.stderr)
    sys.exit(255)
{"bsub": bsub, "bjobs": bjobs}[name]()
