# The dataset, the reward function, the environment and the example, under the real TRL.
# They use SmolLM2's tokenizer, which is downloaded from Hugging Face.
[ -d "$WORK/trl" ] || python3 -m venv "$WORK/trl"
"$WORK/trl/bin/pip" install -q torch==2.13.0
"$WORK/trl/bin/pip" install -q . 'trl>=1.20,<2' pytest
"$WORK/trl/bin/pytest" tests/integrations/trl
