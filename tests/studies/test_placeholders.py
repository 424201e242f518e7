from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from turbostudy.errors import InputError
from turbostudy.studies.evaluators import placeholders
from turbostudy.studies.evaluators.command_line import CommandLine
from turbostudy.studies.evaluators.template import Template

VALUES = {"x": 0.1, "n": 10**7, "name": "a b"}
SAMPLES = {name: [value] for name, value in VALUES.items()}
PIECES = st.sampled_from(["{{", "}}", "{{x:", "{{n:", "{{name}}", "x", ".3f", "c", "d", "9", " ", "'", '"', "$", "\\"])
TEXTS = st.lists(PIECES | st.text(max_size=2), max_size=8).map("".join)
BYTES = st.binary().filter(lambda content: not set(content) & set(b"\0{}"))


@given(BYTES, st.floats(allow_nan=False), BYTES)
def test_a_filled_file_keeps_every_digit_and_every_other_byte(tmp_path_factory, before, value, after):
    case, run = tmp_path_factory.mktemp("case"), tmp_path_factory.mktemp("run")
    (case / "in").write_bytes(before + b"{{ x }}" + after)
    Template(case, SAMPLES, lambda file: False, ()).copy(run, {"x": value})
    assert float((run / "in").read_bytes().removeprefix(before).removesuffix(after)) == value


@given(TEXTS)
@example("{{n:c}}")
@example("{{x:99999999999}}")
def test_any_text_is_filled_or_refused(text):
    with suppress(InputError):
        names = placeholders.check(text, SAMPLES)
        assert (placeholders.fill(text, VALUES) == text) == (not names)


@given(TEXTS)
def test_any_command_is_split_or_refused(tmp_path_factory, text):
    with suppress(InputError):
        assert CommandLine(text, SAMPLES, tmp_path_factory.getbasetemp(), None).names <= VALUES.keys()
