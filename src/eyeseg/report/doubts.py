"""Why a run's results may need a look."""

from eyeseg.sinks.folder import Record

MAX_WITHOUT_EYE, MAX_WITHOUT_PUPIL, MIN_CONFIDENCE = 0.1, 0.25, 0.7
MAX_TRACKS = 4


def doubts(record: Record) -> list[tuple[float, str]]:
    """Each with a weight, from 0 to 1 but for errors."""
    figures, found = record["analysis"], []
    if record["errors"]:
        found.append((2.0, f"incomplete: {record['errors'][0]}" + ", and more" * (len(record["errors"]) > 1)))
    without_eye = 1 - figures["frames_with_eyes"] / max(record["frames"], 1)
    if without_eye > MAX_WITHOUT_EYE:
        found.append((without_eye, f"no eye in {without_eye:.0%} of the frames"))
    unshut = figures["open"] + figures["partial"]
    if unshut and (without_pupil := 1 - figures["pupils"] / unshut) > MAX_WITHOUT_PUPIL:
        found.append((without_pupil / 2, f"no pupil in {without_pupil:.0%} of the eyes that are not shut"))
    if figures["confidence"] is not None and figures["confidence"] < MIN_CONFIDENCE:
        found.append((1 - figures["confidence"], f"a mean confidence of only {figures['confidence']:.2f}"))
    if len(figures["tracks"]) > MAX_TRACKS:
        found.append((0.2, f"{len(figures['tracks'])} tracks, so eyes may have been lost and found again"))
    if record["recording"] and record["times"] == "none":
        found.append((0.5, "no times, so no blinks and no clean trace (give --fps)"))
    return found
