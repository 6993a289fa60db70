"""Column names that speak of what happens to a loan after the decision."""

import re

from rulegrove.models.messages import Message
from rulegrove.services.data.column_names import english_words

LATER_EVENTS = {
    Message.NAMES_REPAYMENTS: r"\b(total|last|next|customer|amount) (principal )?"
    r"(pymnt|payments?|rec|repaid)\b"
    r"|\b(out|outstanding|remaining) (prncp|principal)\b|\b(pymnt|payment) plan\b",
    Message.NAMES_LOSS: r"recover(y|ies)|\b(collection|late) fees?\b|\bwrit(e|ten) ?off"
    r"|\b(gross|net|actual|realised|realized) (\w+ )?loss\b|\bfirst default"
    r"|\bcollections? (calls?|letters?|contacts?|visits?|attempts?|status|stage|agen\w+|costs?)\b"
    r"|\b(dunning|repossess\w*)\b|^(charge|chg) ?off (amount|amt|date|flag|prin)",
    Message.NAMES_RESTRUCTURING: r"\b(settlement|hardship|deferral|forbearance|accrued)\b",
    Message.NAMES_LATER_STATE: r"\bsince origination\b|\bon book\b|\bcurrent days\b"
    r"|\blast (fico|credit pull)\b",
    Message.NAMES_FUNDING: r"\b(funded|investors)\b|\binvestment from\b",
}


# What happened on earlier loans is known at the decision.
EARLIER_EVENTS = r"\b(prior|previous|prev|past(?! due)|earlier|ever|hist\w*|bureau|other)\b"


def telling_names(names: tuple[str, ...]) -> dict[str, str]:
    return {
        name: reason()
        for name in names
        for reason, pattern in LATER_EVENTS.items()
        if re.search(pattern, words := " ".join(english_words(name)))
        and not re.search(EARLIER_EVENTS, words)
    }
