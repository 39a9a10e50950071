import random

import pytest

from causal_core.errors import InputError
from causal_core.graphs import add_arrows, graph_text, parse_graph, read_graph, remove_arrows

DAGITTY = """dag {
bb="-3,-0.5,2,1.2"
"Blood pressure" [adjusted,pos="-1.0,0.3"]
E [exposure,pos="-2.000,1.000"]
D [outcome,pos="1.000,1.000"]
U [latent]
alone [pos="0,0"]
"Blood pressure" -> { E D }
E -> D [pos="-0.5,1.2"]
U -> E U -> D
}"""


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("", []),
        ("A -> B\r\nA->B\rB-->C", [("A", "B"), ("B", "C")]),
        ("X <- Z -> Y; P ← Q → R", [("Z", "X"), ("Z", "Y"), ("Q", "P"), ("Q", "R")]),
        ("# note\nblood pressure -> heart-attack  // why\n\n", [("blood pressure", "heart-attack")]),
        ("age, sex -> Temperature(°C)", [("age", "Temperature(°C)"), ("sex", "Temperature(°C)")]),
        ('"a -> b" -> "# of \\"kids\\""', [("a -> b", '# of "kids"')]),
        ("dag -> pag", [("dag", "pag")]),
        ("B <-> A", [("hidden cause of A and B", "B"), ("hidden cause of A and B", "A")]),
        ("dag{x->y z->y}", [("x", "y"), ("z", "y")]),
        ("// mine\ndag G\n{ {a b} ->\n c; d <- c }", [("a", "c"), ("b", "c"), ("c", "d")]),
        ("dag { a -> {b -> c} }", [("b", "c"), ("a", "b"), ("a", "c")]),
        ("dag { age -> X, Y }", [("age", "X"), ("age", "Y")]),
        ("dag { age, sex -> X; X [exposure], Y [outcome] }", [("age", "X"), ("sex", "X")]),
        (
            "dag { 'body mass' -> `blood pressure` -> “y z” }",
            [("body mass", "blood pressure"), ("blood pressure", "y z")],
        ),
        ("'body mass' -> mother's age -> '90s", [("body mass", "mother's age"), ("mother's age", "'90s")]),
        ("/* a -> b */ dag { /* c -> d\n e -> f */ x -> y }", [("x", "y")]),
        ("/* a -> b\nc -> d */\nx -> y /* z -> y */", [("x", "y")]),
        ("digraph { a -> b -> c [dir=back] }", [("b", "a"), ("c", "b")]),
        (
            'digraph { a -> b [color=red][dir="both"] }',
            [("hidden cause of a and b", "a"), ("hidden cause of a and b", "b")],
        ),
        ('digraph { a -> b [style=invis]; a -> c [style="bold,invis"]; b -> c [style=dashed] }', [("b", "c")]),
        ('digraph "my dag" { rankdir=LR; node [shape=box]; edge [color=gray]; a -> b }', [("a", "b")]),
        ("strict digraph { subgraph cluster_0 { a; b } -> c }", [("a", "c"), ("b", "c")]),
        ("dag { S [selected] X -> S }", [("S", "selection on S"), ("X", "S")]),
        ("X -> S\nS [selected]", [("X", "S"), ("S", "selection on S")]),
    ],
)
def test_reads_edges(text, edges):
    assert parse_graph(text) == edges


def test_reads_a_dagitty_export_with_its_marks():
    graph = read_graph(DAGITTY)
    assert set(graph.edges) == {("Blood pressure", "E"), ("Blood pressure", "D"), ("E", "D"), ("U", "E"), ("U", "D")}
    assert (graph.exposure, graph.outcome, graph.adjusted, graph.latent) == (
        ("E",),
        ("D",),
        ("Blood pressure",),
        ("U",),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A -> B\nC ->", "Line 2: expected a name"),
        ("A -> B\n\nA - B", "Line 3: expected an arrow"),
        ("A => B", "Line 1: expected an arrow"),
        ("A -> B\nB -- C", "Line 2: .* no known direction"),
        ("pag {\na @-> b }", "Line 2: .* no known direction"),
        ("A -> A", "Line 1: 'A' cannot cause itself"),
        ('A -> "B', "Line 1"),
        ('A -> "C:\\data"', "Line 1: .* backslash"),
        ("weight [kg] -> B", "Line 1: .*double quotes"),
        ("dag {\nA -> B\n", "Line 3: .*closing }"),
        ("dag { A -> B }\nB -> C", "Line 2: .*after the closing"),
        ("dag {\na -> b, c -> d }", "Line 2: a comma between two arrows"),
        ("dag {\n'body mass -> d }", "Line 2: a quoted name is never closed"),
        ("/* one\ntwo */\na -> b /* c -> d", "Line 3: a comment is never closed"),
        ("digraph {\r\na -> b [dir=none] }", "Line 2: .*no known direction"),
        ("digraph {\ra -> b [arrowhead=none] }", "Line 2: .*no known direction"),
        ("digraph {\nedge [dir=back]\na -> b }", "Line 2: edge .* on each arrow"),
        ("digraph {\nedge [style=invis]\na -> b }", "Line 2: edge .* on each arrow"),
        ("digraph {\na:n -> b }", "Line 2: .*found ':'"),
        ("graph {\na -- b }", "Line 2: .*no known direction"),
        ("dag {\nS [selcted] }", r"Line 2: \[selcted\] is not one of the marks"),
        ("dag {\nU [latent=false] }", "Line 2: .* not one of the marks"),
        ("dag {\na -> S [selected] }", "Line 2: .*cannot mark an arrow"),
        ("dag {\na - b }", "Line 2: .*found '-'"),
        ("dag {\ny ~ x }", "Line 2: .*found '~'"),
        ("mag { a -> b }", "Line 1: .*hidden common cause"),
        ("a -> b\nb o-> c", "Line 2: .*no known direction"),
        ("a -> b ⟶ c", "Line 1: .*found '⟶'"),
        pytest.param("dag " + "{" * 5000, "nested", id="deep"),
        pytest.param(
            "dag {{" + " ".join(map(str, range(100))) + "} -> {" + " x".join(map(str, range(100, 200))) + "}}",
            "5,000 arrows",
            id="arrows",
        ),
        pytest.param("\n".join(f"a -> b{i}" for i in range(200)), "200 nodes", id="nodes"),
        pytest.param(" " * 500_001, "characters", id="long"),
    ],
)
def test_errors_name_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_graph(text)


PIECES = [
    *'ab"\\\n\r\t ;,#{}[]=<>-@/.()%\0\u2028\ufeff\xa0א→↔',
    "->",
    "<-",
    "<->",
    "--",
    "/*",
    "*/",
    "'",
    " o-o ",
    "//",
    "dag",
    "dag {",
    "latent",
]


def test_any_name_survives_a_round_trip():
    rng = random.Random(0)
    for _ in range(3000):
        cause, effect = ("".join(rng.choices(PIECES, k=rng.randrange(5))) for _ in range(2))
        if cause != effect:
            assert parse_graph(graph_text([(cause, effect), (effect, "end")])) == [(cause, effect), (effect, "end")]


def test_plain_names_are_written_without_quotes():
    assert graph_text([("blood pressure", "a,b")]) == 'blood pressure -> "a,b"'


def test_damaged_text_gives_a_graph_or_an_input_error():
    rng = random.Random(1)
    read = refused = 0
    for _ in range(5000):
        letters = list(rng.choice([DAGITTY, 'a -> b c <- "d"\ne, f <-> a # note', ""]))
        for _ in range(rng.randrange(1, 6)):
            at = rng.randint(0, len(letters))
            letters[at : at + rng.randrange(3)] = rng.choices(PIECES, k=rng.randrange(3))
        try:
            edges = parse_graph("".join(letters))
        except InputError as error:
            assert str(error).startswith("Line ")
            refused += 1
        else:
            assert parse_graph(graph_text(edges)) == edges
            read += 1
    assert min(read, refused) > 500


@pytest.mark.parametrize(
    ("text", "added", "removed"),
    [
        ("", "x -> y z", ""),
        ("# why\na -> b  # known\n", "# why\na -> b  # known\nx -> y z", "# why\n# known\n"),
        ("a -> b\nb <-> c", "a -> b\nb <-> c\nx -> y z", "b <-> c"),
        ("c -> a -> b, d // old", "c -> a -> b, d // old\nx -> y z", "c -> a; a -> d // old"),
        ("dag { U [latent] a -> b } # end", 'dag { U [latent] a -> b\nx -> "y z"\n} # end', "dag { U [latent] } # end"),
        (
            "dag { a [exposure] -> { b /* dose */ c } }",
            'dag { a [exposure] -> { b /* dose */ c }\nx -> "y z"\n}',
            "dag { /* dose */\na [exposure]; a -> c }",
        ),
    ],
)
def test_edits_keep_the_comments_and_the_marks(text, added, removed):
    assert add_arrows(text, [("x", "y z")]) == added
    assert add_arrows(added, [("x", "y z")]) == added
    assert remove_arrows(text, [("a", "b")]) == removed


def test_an_edit_changes_only_its_own_arrow():
    rng = random.Random(2)
    statements = [
        "a -> b",
        "b, c -> d",
        "e <- a -> c",
        "c <-> e",
        "b [latent]",
        "d [selected]",
        "/* keep */ d -> 'e f'",
    ]
    for _ in range(300):
        chosen = rng.sample(statements, rng.randint(3, 6))
        text = "".join(one + rng.choice(["\n", ";", " # keep\n", "\r\n  "]) for one in chosen)
        text = rng.choice(["{}", "dag {{ {} }}"]).format(text)
        before = read_graph(text)
        arrow = rng.choice(before.edges)
        edited = remove_arrows(add_arrows(text, [("subgraph", "a;b")]), [arrow])
        assert set(parse_graph(edited)) == {*before.edges, ("subgraph", "a;b")} - {arrow}
        assert (read_graph(edited).latent, edited.count("keep")) == (before.latent, text.count("keep"))
