# The page of `lemma-env report` in headless Chromium. Screenshots are left in $WORK/screenshots.
# Playwright only drives the system's Chromium: it downloads no browser.
if ! command -v chromium >/dev/null; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi
[ -d "$WORK/browser" ] || python3 -m venv "$WORK/browser"
"$WORK/browser/bin/pip" install -q . playwright pytest
SCREENSHOTS="$WORK/screenshots" "$WORK/browser/bin/pytest" tests/integrations/browser
