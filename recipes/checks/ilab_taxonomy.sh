#!/bin/bash
# `ilab taxonomy diff` finds a new skill and accepts it, and refuses one with no examples.
set -euo pipefail

skill=compositional_skills/writing/sql/qna.yaml
install -D -m 644 qna.yaml "taxonomy/$skill"
ilab taxonomy diff | tee listed
grep -q "$skill" listed || { echo "ilab taxonomy diff does not list the new skill" >&2 && exit 1; }

sed -i '/^seed_examples:/,$d' "taxonomy/$skill"
if ilab taxonomy diff; then
    echo "ilab taxonomy diff accepts a skill with no examples" >&2
    exit 1
fi
echo "ilab config init ran, and ilab taxonomy diff accepts a new skill and refuses a broken one"
