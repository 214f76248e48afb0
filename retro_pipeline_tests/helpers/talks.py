"""Synthetic exchanges in which a person pushes back, or goes on."""

NO_TEST = ("You forgot to add a test for this.", "You're right, I missed the test. Adding it now.")
CENTS = ("No, that's wrong: use integer cents for money, not floats.", "You're right, sorry. Switching to cents.")
GO_ON = ("Looks good. Next, add the same for gift cards.", "I'll add that for gift cards now.")


def talk(project, number, *exchanges, model="claude-opus-4-5"):
    """A session with one edit and one passing test run for its request and for each exchange."""
    transcript = project.transcript(number)
    transcript.model, transcript.usage = model, {"input_tokens": 1000, "output_tokens": 200}
    for said, answer in [(None, "I'll start with the cart."), *exchanges]:
        if said:
            transcript.prompt(said)
        transcript.reply(answer).edit(f"{project.root}/cart.py", f"total_{len(transcript.records)} = add_up(cart)")
        transcript.run_tests(passed=True).reply("That is done.")
    return transcript
