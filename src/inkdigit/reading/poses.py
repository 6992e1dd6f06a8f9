"""The ways up in which a page may come: turned by quarters, or mirrored."""

from collections.abc import Sequence

import cv2
import numpy as np

from inkdigit.pictures.ink import Pixels
from inkdigit.reading.contract import MIRRORED, POSE_SHARES
from inkdigit.reading.detection import Detection
from inkdigit.reading.regions import Affine, apply, corners_of, rotation, whole

SUREST_VOTE = 4  # in log odds: no one run decides for a page
POSE_SAMPLE = 24  # runs


def righted(page: Pixels, pose: int) -> tuple[Pixels, Affine]:
    """The page upright, and the way from its pixels back to those of the page as it came."""
    if not pose:
        return np.ascontiguousarray(page), rotation(0)
    is_mirrored = pose == MIRRORED
    upright = np.asarray(cv2.flip(page, 1) if is_mirrored else cv2.rotate(page, pose - 1), np.uint8)
    back = rotation(0) * (-1, 1, 1) if is_mirrored else np.rint(rotation(-pose * np.pi / 2))
    back[:, 2] = -apply(back, corners_of(whole(upright))).min(0)
    return upright, back


def votes(found: Sequence[Detection]) -> list[float]:
    """For each pose, the detector's log odds against upright.

    Only the longest runs vote. Small ones show little, and a page has so many that a slight bias would add up.
    """
    found = sorted(found, key=lambda x: -x.score * x.length)[:POSE_SAMPLE]
    odds = np.array([x.poses for x in found]).reshape(-1, len(POSE_SHARES)) - np.log(POSE_SHARES)
    odds = np.maximum(odds - odds.max(1, keepdims=True), -SUREST_VOTE)
    totals = np.array([x.score for x in found]) @ odds
    return list(totals - totals[0])
