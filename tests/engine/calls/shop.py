"""A small synthetic shop with its tools, and pieces of its chats."""

from functools import cache

from engine.dialogs import Teaching
from engine.model import train
from engine.settings import Settings
from kbs.binding import bind
from kbs.knowledge import KnowledgeBase
from kbs.table import Table
from kbs.tools import Tool
from tests.engine.test_engine import NAMES, dialog

PEOPLE = [
    {
        "customer_id": f"C{7100 + 13 * n}",
        "name": f"{name} {NAMES[-1 - n]}",
        "email": f"{name.lower()}@example.org",
    }
    for n, name in enumerate(NAMES[:30])
]
ORDERS = [
    {
        "order_id": f"R{530000 + 911 * n}",
        "customer_id": person["customer_id"],
        "status": ("packed", "shipped")[n % 2],
        "total_cents": str(2050 + 311 * n),
    }
    for n, person in enumerate(PEOPLE)
]
ITEMS = [
    {"item_id": f"K{4000 + 70 * n + k}", "order_id": order["order_id"], "title": title}
    for n, order in enumerate(ORDERS)
    for k, title in enumerate(("Brass Lamp", "Oak Stool", "Wool Rug"))
]
ARTICLES = [
    {"id": str(n), "title": title, "body": body}
    for n, (title, body) in enumerate(
        [
            (
                "Caring for wool",
                "Shake a wool carpet outdoors monthly, blot any spills with cold water, and never "
                "tumble it dry, because heat shrinks the fibres and the colours may run into each other.",
            ),
            (
                "Gift wrapping",
                "Any parcel can be wrapped in recycled paper with a handwritten card for a small "
                "fee, and the receipt is then left out of the box so that the price stays a secret.",
            ),
            (
                "Bulbs",
                "Our lights take screw fittings of up to sixty watts, and they work with dimmers provided "
                "that the bulb itself is sold as dimmable by whoever manufactured it.",
            ),
        ],
        1,
    )
]
TEXT, FLAG = {"type": "string"}, {"type": "boolean"}


def tool(name, description, required, optional=None):
    schema = {"type": "object", "properties": required | (optional or {}), "required": list(required)}
    return Tool(name, description, schema)


TOOLS = [
    tool("find_customer", "Find a customer by email.", {"email": TEXT}),
    tool("list_orders", "List a customer's orders.", {"customer_id": TEXT}),
    tool("get_order", "Get an order with its items.", {"order_id": TEXT}),
    tool("search_articles", "Search the help articles.", {"query": TEXT}),
    tool(
        "cancel_order",
        "Cancel an order.",
        {"order_id": TEXT, "reason": {"type": "string", "enum": ["too_expensive", "ordered_by_mistake"]}},
        {"confirm": FLAG | {"description": "Pass false to preview. Omit it to execute."}},
    ),
    tool(
        "return_items",
        "Return items of an order.",
        {"order_id": TEXT, "item_ids": {"type": "array", "items": TEXT}},
    ),
    tool("refund_order", "Refund part of an order.", {"order_id": TEXT, "amount_cents": {"type": "integer"}}),
    tool(
        "book_fitting",
        "Book a fitter's visit.",
        {"contact_name": TEXT, "number_of_hours": {"type": "integer"}, "date": TEXT | {"format": "date"}},
        {"access": {"type": "object", "properties": {"floor": {"type": "integer"}, "lift": FLAG}}},
    ),
]
_TABLES = KnowledgeBase(
    [
        Table.from_rows(*table)
        for table in (
            ("customers", PEOPLE),
            ("orders", ORDERS),
            ("order_items", ITEMS),
            ("articles", ARTICLES),
        )
    ]
)
KB = _TABLES.with_tools(bind(TOOLS, _TABLES))


def greeted(n):
    return [f"Hello, my email is {PEOPLE[n]['email']}", "Thank you, I found your account. How can I help?"]


def tracked(n):
    order = ORDERS[n]
    return [
        f"Where is {order['order_id']}?",
        f"It is {order['status']}, and came to ${int(order['total_cents']) / 100:.2f}.",
    ]


def cancelled(reason="It was too expensive"):
    return [f"Please cancel it. {reason}.", "Done, your order has been cancelled."]


LOGS = [dialog(str(n), *greeted(n), *tracked(n), *cancelled() * (n % 2), "Thanks", "Bye.") for n in range(24)]


def trained(dialogs=LOGS, **calls):
    return train(dialogs, KB, Settings(workers=1), Teaching(calls=calls))


@cache
def model():
    return trained()


def predicted(talk, by=None):
    [prediction] = (by or model()).label([talk])
    return prediction.calls


def made(*texts, by=None):
    return [
        (one.call.turn, one.call.tool, one.call.arguments) for one in predicted(dialog("new", *texts), by)
    ]


def analysed(*texts):
    return model().analyse(dialog("new", *texts))


def decoded(*texts):
    return model().calls.decode(analysed(*texts), ())


def signature(name):
    return model().calls.decoder.proposers[name].signature


def slot(name, *path):
    return next(one for one in signature(name).slots if one.path == path)
