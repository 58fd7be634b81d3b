# lemma-rewrite under verifiers 0.3.1, the last release with load_environment and `vf-eval -a`.
[ -d "$WORK/verifiers_legacy" ] || python3 -m venv "$WORK/verifiers_legacy"
"$WORK/verifiers_legacy/bin/pip" install -q . ./environments/lemma_rewrite verifiers==0.3.1 pytest
"$WORK/verifiers_legacy/bin/pytest" tests/integrations/verifiers_legacy
