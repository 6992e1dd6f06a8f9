import pytest
import torch

from inkdigit.training.devices import CPU
from inkdigit.training.tasks.sampler import ImageOrder


@pytest.mark.parametrize("revisit", [1, 0.25])
def test_the_first_pass_holds_every_image_once(revisit):
    order = ImageOrder(100, revisit, 0, CPU)
    rows = torch.cat([order.between(start, start + 30) for start in range(0, 120, 30)])
    assert sorted(rows[:100].tolist()) == list(range(100))


def test_later_passes_favour_hard_images_but_not_the_very_hardest():
    order = ImageOrder(4000, 0.25, 0, CPU)
    rows = order.between(0, 4000)
    order.remember(rows, rows + 1.0)
    again = order.between(4000, 5000)
    assert len(set(again.tolist())) == 1000
    assert again.float().mean() > 3000 > again.min()
    assert again.max() < 3996


def test_a_single_image_can_fill_a_batch():
    assert ImageOrder(1, 0.25, 0, CPU).between(0, 4).tolist() == [0] * 4
