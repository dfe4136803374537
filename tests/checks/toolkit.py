"""A few declared tools, and calls written as Python, for the tests of tool calls."""

import ast

from phoenix2pytest.episode import ToolCall, calls_as_text


def tool(name, description, /, **parameters):
    """A parameter is a type, a list of choices, or either in a tuple if it is optional."""
    properties, required = {}, []
    for key, kind in parameters.items():
        if isinstance(kind, tuple):
            (kind,) = kind
        else:
            required.append(key)
        is_enum = isinstance(kind, list)
        properties[key] = {"type": "string", "enum": kind} if is_enum else {"type": kind}
    schema = {"type": "object", "properties": properties, "required": required}
    function = {"name": name, "description": description, "parameters": schema}
    return {"type": "function", "function": function}


TOOLS = [
    tool("get_weather", "Current weather", city="string", unit=(["celsius", "fahrenheit"],)),
    tool("get_forecast", "Weather in the coming days", city="string", days=("integer",)),
    tool("lookup_order", "Status of an order", order_id="string"),
    tool("refund_order", "Refund an order", order_id="string", amount=("number",)),
    tool("send_email", "Send an email", to="string", subject=("string",), cc=("array",)),
    tool(
        "create_event", "Add to the calendar", title="string", start="string", minutes=("integer",)
    ),
    tool("convert", "Convert money", amount="number", source="string", target="string"),
    tool("search_docs", "Search the help centre", query="string", limit=("integer",)),
    tool("book_hotel", "Reserve a room", check_in="string", nights="integer", guests=("integer",)),
    tool("delete_file", "Delete a file", path="string", recursive=("boolean",)),
    tool("find_flats", "List flats to rent", town="string", filters=("object",)),
    tool("order_pizza", "Order a pizza", toppings="array", size=["small", "large"]),
    tool("average", "Mean of some figures", figures="array"),
]


def reply_of(source):
    """`f(a=1), g()` as a stored reply of tool calls; any other text as it is."""
    if not source.endswith(")"):
        return source
    return calls_as_text(
        ToolCall(
            name=call.func.id, arguments={k.arg: ast.literal_eval(k.value) for k in call.keywords}
        )
        for call in ast.parse(f"[{source}]", mode="eval").body.elts
    )
