#!/bin/bash
# A taxonomy with one commit, and ilab's configuration for it. With no taxonomy, ilab would download one.
set -euo pipefail

git init --quiet --initial-branch main taxonomy
git -C taxonomy -c user.name=check -c user.email=check@localhost commit --quiet --allow-empty --message start
ilab config init --non-interactive --taxonomy-path "$PWD/taxonomy" --taxonomy-base main --model-path "$MODEL"
