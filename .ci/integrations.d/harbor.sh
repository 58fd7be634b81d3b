# Exported tasks under the real Harbor, on bubblewrap in place of Docker.
# Harbor needs Python 3.12 or later. That and bubblewrap come from conda-forge.
tools="$WORK/harbor-tools"
[ -x "$tools/bin/bwrap" ] || micromamba create -qy -p "$tools" -c conda-forge python=3.12 bubblewrap
[ -d "$WORK/harbor" ] || "$tools/bin/python" -m venv "$WORK/harbor"
"$WORK/harbor/bin/pip" install -q . 'harbor>=0.25,<0.26' mpmath==1.3.0 pytest
PATH="$PATH:$tools/bin" "$WORK/harbor/bin/pytest" tests/integrations/harbor
