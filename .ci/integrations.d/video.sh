# Gymnasium's RecordVideo on the rgb_array frames. MoviePy brings its own ffmpeg.
[ -d "$WORK/video" ] || python3 -m venv "$WORK/video"
"$WORK/video/bin/pip" install -q . moviepy pytest
"$WORK/video/bin/pytest" tests/integrations/video
