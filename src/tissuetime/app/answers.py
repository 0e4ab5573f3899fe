"""What a form starts from, so that nothing need be said twice. Each of these overrides the one before:

1. what `inspect` guessed;
2. what the user said on the data's own page;
3. what they said in later runs, the newest last;
4. what they said in the run that they are going on from, unless the data's page has changed it since.
"""

from tissuetime.app.options import FILES, OF_THE_DATA, default_answer, offered
from tissuetime.app.questions import QUESTIONS
from tissuetime.app.workspace import Answers, SavedRun, SavedStudy


def stated(answers: Answers) -> Answers:
    """The answers about the data, without what a form sends for a field that was left alone."""
    found = {}
    for declared in offered("inspect"):
        values = [value for value in answers.get(declared.name, []) if value]
        values = values if declared.takes_several else values[-1:]
        if values and values != default_answer(declared):
            found[declared.name] = values
    return found


def of_the_data(study: SavedStudy) -> Answers:
    """The answers about how to read a study: the guesses of `inspect`, overridden by what the user chose."""
    reading, preview = study.reading(), study.preview
    return (preview.guesses if preview else {}) | (reading.request.answers if reading else {})


def for_new_reading(study: SavedStudy, posted: Answers) -> Answers:
    """The answers with which to read the data again: the last reading's, overridden by the posted form."""
    reading = study.reading()
    answers = (reading.request.answers if reading else {}) | posted
    known, said = stated(of_the_data(study)), stated(posted)
    other_files = any(said.get(name) != known.get(name) for name in FILES)
    if said.get("time") == known.get("time") and (other_files or "time" not in said):
        del answers["time"]  # it was not chosen for these files, so it is guessed anew
    return answers


def changed_since(study: SavedStudy, run: SavedRun) -> Answers:
    """The files, and the ways of reading them, that were set otherwise after this run."""
    reading = study.reading()
    if reading is None or run.number > reading.number:
        return {}
    now, then = stated(reading.request.answers), stated(run.request.answers)
    names = [name for name in OF_THE_DATA if name in run.request.answers and (name in FILES or name in now)]
    return {name: now.get(name, []) for name in names if now.get(name) != then.get(name)}


def for_question(study: SavedStudy, verb: str, after: SavedRun | None) -> Answers:
    """The answers that prefill a verb's form. `after` is the run that the user is going on from, if any."""
    if after and after.request.verb == verb:
        return after.request.answers | changed_since(study, after)
    answers, reading = of_the_data(study), study.reading()
    later = [run for run in reversed(study.runs()) if reading and run.number > reading.number and run.results.is_dir()]
    for run in [*later, after] if after else later:
        answers |= _inherited(run.request.verb, run.request.answers | changed_since(study, run))
    return _inherited(verb, answers)


def _inherited(verb: str, answers: Answers) -> Answers:
    return {name: values for name, values in answers.items() if name in (*OF_THE_DATA, *QUESTIONS[verb].inherits)}
