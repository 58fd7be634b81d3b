# eval, export and check give the same bytes on a Ray cluster, which the tests start on 127.0.0.1.
venv="$WORK/ray_jobs"
[ -d "$venv" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --editable '.[ray]' pytest
tests=("$venv/bin/python" -m pytest -p no:cacheprovider tests/integrations/ray_jobs/test_cluster.py)

# Ray makes a DNS query as it starts. Where Linux allows it, give it a network of loopback alone.
if unshare -rn ip link set lo up 2>/dev/null; then
    unshare -rn sh -c 'ip link set lo up && exec "$@"' sh "${tests[@]}"
else
    "${tests[@]}"
fi
