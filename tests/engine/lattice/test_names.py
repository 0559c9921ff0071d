import pytest

from engine.errors import OptionError
from engine.lattice.names import model_name, parse_model
from tests import naive
from tests.engine.models import from_naive, system_of

DIRECTED = system_of([2] * 4, 3, "ABCZ")
NEUTRAL = system_of([2] * 4, None, "ABCD")


@pytest.mark.parametrize(
    ("system", "typed", "plain", "inverse"),
    [
        (DIRECTED, "IV:ZC:BAZ", "IV:ABZ:CZ", "IV:[C]Z:[AB]Z"),
        (DIRECTED, "Bottom", "IV:Z", "IV:[ABC]Z"),
        (DIRECTED, "TOP", "ABCZ", "[]Z"),
        (DIRECTED, "ABC:AZ", "IV:AZ", "IV:[BC]Z"),
        (DIRECTED, " IV : [A]Z : AZ : BZ ", "IV:AZ:BCZ", "IV:[BC]Z:[A]Z"),
        (NEUTRAL, "D:CBA", "ABC:D", "[D]:[ABC]"),
        (NEUTRAL, "A:C:BD", "IVI:BD", "IVI:[AC]"),
        (NEUTRAL, "IVI:BD:CD", "A:BD:CD", "[BCD]:[AC]:[AB]"),
        (NEUTRAL, "BCD:AC:ABD", "ABD:AC:BCD", "[C]:[BD]:[A]"),
        (NEUTRAL, "[]", "ABCD", "[]"),
        (NEUTRAL, "bottom", "IVI", "IVI"),
        (system_of([2] * 3, 0, ["Z", "B", "M"]), "IV:MBZ", "ZBM", "[]Z"),
        (
            system_of([2] * 4, 3, ["Ts1", "Ts", "A'", "Z"]),
            "IV:A'Z:Ts1Z",
            "IV:Ts1Z:A'Z",
            "IV:[TsA']Z:[Ts1Ts]Z",
        ),
        (system_of([2] * 3, None, "IVA"), "IV:A", "IV:A", "[A]:[IV]"),
    ],
)
def test_names(system, typed, plain, inverse):
    notices = []
    model = parse_model(system, typed, notices)
    assert (model_name(system, model), model_name(system, model, True)) == (plain, inverse)
    assert not notices


@pytest.mark.parametrize("system", [DIRECTED, NEUTRAL, system_of([2] * 4, 1, "IZVQ")])
@pytest.mark.parametrize("inverse", [False, True])
def test_every_name_reads_back(system, inverse):
    for twin in naive.lattice(4, system.dv, "all"):
        model = from_naive(system, twin)
        assert parse_model(system, model_name(system, model, inverse), []) == model


@pytest.mark.parametrize(
    ("typed", "read_as"), [("AZ:BZ", "IV:AZ:BZ"), ("IV", "IV:Z"), ("ABC", "IV:Z")]
)
def test_what_a_directed_model_lacks_is_added_with_a_notice(typed, read_as):
    notices = []
    assert model_name(DIRECTED, parse_model(DIRECTED, typed, notices)) == read_as
    assert read_as in notices[0]


@pytest.mark.parametrize(
    ("system", "typed", "cause"),
    [
        (DIRECTED, "IV:QZ", r'"Q".*A \(A\), B \(B\), C \(C\), Z \(Z\)'),
        (DIRECTED, "iv:az", '"iv"'),
        (DIRECTED, "IV::AZ", "empty component"),
        (DIRECTED, "IV:AAZ", "A twice"),
        (DIRECTED, "IV:AB", "must hold the DV"),
        (DIRECTED, "IV:[A]B", "only the DV"),
        (NEUTRAL, "AB:C", "leaves out D"),
        (NEUTRAL, "[ABCD]", "empty"),
        (NEUTRAL, "AB:IVI", "IVI, at the start"),
    ],
)
def test_wrong_names(system, typed, cause):
    with pytest.raises(OptionError, match=cause):
        parse_model(system, typed, [])
