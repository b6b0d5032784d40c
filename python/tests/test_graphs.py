from graphs import draw_program, run_fused
from hypothesis import given, note, settings
from hypothesis import strategies as st


@settings(max_examples=max(settings.default.max_examples, 15))
@given(st.data())
def test_random_graph(data):
    steps = draw_program(data.draw)
    for number, step in enumerate(steps):
        note(
            f"t{number}: {step.value.dtype}{list(step.value.shape)} = {step.name} of {step.inputs}"
        )
    run_fused(steps, data.draw)
