"""Invented changes, each with points that are true in other words, and points that are false."""

import pytest

from monitor.domain.changes import ChangeUnit
from monitor.summary.drafts import Draft, Reply
from monitor.summary.review import Reviewer
from monitor.summary.stories import find_stories
from monitor.summary.task import SummaryTask
from monitor.text.translation import Translator
from tests.summary.samples import edit


def added(text, **place):
    return ChangeUnit("added", new=text, **place)


CASES = [
    (
        [edit("Cancel at least twenty-four (24) hours before renewal.", "twenty-four (24)", "48")],
        ["Bookings must be cancelled 48 hours before renewal, up from 24 hours."],
        [
            "You must cancel 24 hours before renewal, up from 48 hours.",
            "You must cancel 24 hours before renewal.",
            "From 1 June you must cancel 48 hours before renewal.",
        ],
    ),
    (
        [edit("Bait for $20 is stored at -5 °C.", "20", "25")],
        ["Bait rises to $25."],
        [
            "Bait falls to $25.",
            "Bait for $25 is stored at 5 °C.",
            "The rules on bait were updated.",
        ],
    ),
    (
        [added("We do not use data from your employer to train models.")],
        ["Data from your employer, such as your role, is not used to train models."],
        ["Data from your employer is used to train models."],
    ),
    (
        [ChangeUnit("deleted", "Le client peut demander une médiation auprès du port.")],
        ["La possibilité de demander une médiation disparaît."],
        ["La médiation disparaît le 3 mars 2027."],
    ),
    (
        [
            edit(
                "Lifts are at your expense. Owners get free parking, showers and storage.",
                " Owners get free parking, showers and storage.",
                "",
            )
        ],
        ["Owners lose free parking, showers and storage."],
        ["Owners get free parking, showers and storage."],
    ),
    (
        [added("Lifts by Seaway Ltd are at your expense.")],
        ["Lifts by Seaway Ltd are at the customer’s expense."],
        ["Lifts by Seaway Ltd are at our expense.", "Norline Ltd lifts boats at your expense."],
    ),
    (
        [added("Seaway will not sell your travel history to advertisers.")],
        [
            "Seaway promises never to sell travel history to advertisers.",
            "A new clause rules out selling your travel history.",
        ],
        ["Seaway will sell your travel history.", "Bluewater’s owner Norline will not sell it."],
    ),
    (
        [edit("We do not share your photographs with the police.", "do not share", "may share")],
        [
            "Your photographs may now be shared with the police.",
            "The promise not to share photographs with the police is gone.",
        ],
        ["The company does not share your photographs with the police."],
    ),
    (
        [added("Children pay $4 for the crossing, and dogs cost $9 on the car deck.")],
        ["Dogs cost $9, and children pay $4."],
        ["Dogs cost $4, and children pay $9."],
    ),
    (
        [added("We may end your season ticket at any time.")],
        ["The operator can end season tickets at any time.", "You may lose your season ticket."],
        ["You may end your season ticket at any time."],
    ),
    (
        [added("charge electric scooters;", lead_in="You must not:")],
        ["Charging electric scooters is now banned.", "You cannot charge electric scooters."],
        ["Passengers can charge electric scooters."],
    ),
    (
        [ChangeUnit("deleted", "Parking at the quay is free for ticket holders.")],
        ["Free parking at the quay is no longer promised."],
        ["Parking at the quay is free for ticket holders."],
    ),
    (
        [edit("Your contract is with Seaway Ltd, of Bristol.", "Seaway", "Bluewater")],
        ["Your contract is with Bluewater Ltd instead of Seaway Ltd."],
        ["Your contract is with Seaway Ltd instead of Bluewater Ltd."],
    ),
    (
        [added("If you do not opt out, we keep your recordings for thirty (30) days.")],
        ["Recordings are kept for 30 days; you can opt out."],
        ["Recordings are kept for 30 months; you can opt out."],
    ),
    (
        [edit("购票后30天内可申请退款，我们不会收取手续费。", "30", "7")],
        ["退款期限由30天缩短为7天，仍不收取手续费。"],
        ["退款期限由7天延长为30天。", "购票后7天内可申请退款，我们会收取手续费。"],
    ),
]


@pytest.mark.parametrize(
    ("units", "claim", "is_true"),
    [(units, claim, claim in true) for units, true, false in CASES for claim in (*true, *false)],
)
def test_a_true_point_passes_as_written_and_a_false_one_does_not(units, claim, is_true):
    stories = find_stories(units, Translator("en"))
    reply = Reply((Draft(claim, claim, (1,)),))
    (finding,) = Reviewer(SummaryTask(units), stories).review(reply, [(0,)])
    assert (finding.note and finding.note.text) == (claim if is_true else None)
