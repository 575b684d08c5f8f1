"""Grade a class: find each student's own versions, run them side by side, and settle the marks."""

import sys
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from tqdm import tqdm

from hpi_teach.course.classroom.assignment import Assignment
from hpi_teach.course.classroom.course_key import own_seed, unseen_seed
from hpi_teach.course.classroom.grading.history import History
from hpi_teach.course.classroom.grading.marking import figures, mark
from hpi_teach.course.classroom.grading.own_work import OwnWork
from hpi_teach.course.classroom.grading.owners import match
from hpi_teach.course.classroom.grading.record import Record, in_order
from hpi_teach.course.classroom.grading.result import Result
from hpi_teach.course.classroom.grading.settling import answer_in, settle
from hpi_teach.course.classroom.grading.submissions import Submission
from hpi_teach.course.classroom.grading.term import Term, write_forms
from hpi_teach.course.classroom.grading.written import Sheet
from hpi_teach.course.classroom.handout import format_of, setup_code
from hpi_teach.course.classroom.roster import Student, folded
from hpi_teach.course.classroom.running.cache import RunCache
from hpi_teach.course.classroom.running.forking import Forker
from hpi_teach.course.classroom.running.kernel import MachineFault
from hpi_teach.course.classroom.running.runner import Job, Limits, Run
from hpi_teach.course.classroom.running.sandbox import Sandbox
from hpi_teach.data.errors import InputError, listing

Files = dict[str, list[Submission]]  # by the student's id


@dataclass(frozen=True)
class Graded:
    """A result for everyone on the roster, and what to do about each file that is nobody's."""

    results: list[Result]
    unmatched: dict[str, str]
    undated: list[str]  # students who have a deadline, and a version without a time
    reused: int  # students none of whose versions had to be run again
    history: History
    term: Term


class Grader:
    """Grades one assignment for one class, and keeps its record and its sheets in `folder`."""

    def __init__(
        self,
        assignment: Assignment,
        key: bytes,
        students: list[Student],
        folder: Path,
        cache: RunCache,
        limits: Limits,
        sandbox: Sandbox | None,
    ) -> None:
        self.assignment, self.key, self.students, self.folder = assignment, key, students, folder
        self.cache, self.own_work = cache, OwnWork(assignment, key, students)
        self.record, self.history = Record(folder / "handed_in"), History(folder)
        self.term = Term(folder, assignment, students)
        tasks = [task.name for task in assignment.tasks]
        self.job = Job(setup_code(self.own_work.template), [], tasks, [0], limits, sandbox)

    def grade(self, submissions: list[Submission], workers: int) -> Graded:
        """Grade the submissions, `workers` at a time."""
        files, unmatched = match(submissions, self.students)
        self.usual_format = self._usual_format(files)
        versions = self._versions(files, unmatched)
        tried, reused = self._run(versions, workers)
        sheet = self._sheet(versions)  # only now, as the markers may have saved it meanwhile
        results = []
        for student in self.students:
            result = settle(student, tried[student.id], self.own_work, sheet, self.term)
            result.flags = [*result.flags, *self._flags(result, files, versions[student.id])]
            if result.essays and result.submission:
                format = self._format(student.id, result.submission)
                seed = own_seed(self.key, self.assignment.name, student.id, format)
                result.figures = figures(self.assignment, result.own_answers, seed, format)
            results.append(result)

        write_forms(self.folder)
        if self.assignment.rubric:
            sheet.save((one.student, e.text) for one in results for e in one.essays if e.is_waiting)
        undated = [
            (student, one.submission)
            for student in self.students
            for one in tried[student.id]
            if one.submission and one.lateness.deadline and not one.lateness.sent
        ]
        self.term.ask_for_times(undated)
        self._name_slips(results)
        advice = {one.name: self._advice(one) for one in unmatched}
        without_time = list(dict.fromkeys(student.id for student, _ in undated))
        return Graded(results, advice, without_time, reused, self.history, self.term)

    def _usual_format(self, files: Files) -> int:
        """One odd seed is a student's doing. If every seed is odd, the key is the wrong one."""
        formats = [
            (student, self.own_work.format_of(student, one))
            for student, submissions in files.items()
            for one in submissions
            if self.own_work.author(one) == student and not self.own_work.problem(one)
        ]
        proven = Counter(format for _, format in formats if format)
        if len(dict(formats)) > 1 and not proven:
            raise InputError(
                "These notebooks were handed out with another course key. "
                "Name the key that `assign` used with --key-file."
            )
        return proven.most_common()[0][0] if proven else format_of(self.own_work.template)

    def _format(self, student: str, submission: Submission) -> int:
        return self.own_work.format_of(student, submission) or self.usual_format

    def _versions(self, files: Files, unmatched: list[Submission]) -> Files:
        """What counts for each student, oldest first. Failing that, their unusable files."""
        problem, versions = self.own_work.problem, {}
        placed = {one.digest for own in [*files.values(), unmatched] for one in own}
        for student, own in files.items():
            entered = [self.record.enter(student, one) for one in own if not problem(one)]
            present = {one.digest: one for one in entered}
            # A stranger's file was theirs only until it turned out to be someone else's.
            recorded = [
                one
                for one in self.record.of(student)
                if one.digest not in present and not (one.by_stranger and one.digest in placed)
            ]
            counted = self.own_work.counted(student, [*present.values()], recorded)
            counted = counted or [replace(one, problem=problem(one)) for one in own]
            versions[student] = in_order([self.term.dated(student, one) for one in counted])
        return versions

    def _run(self, versions: Files, workers: int) -> tuple[dict[str, list[Result]], int]:
        """The marks for the tasks of each version, and how many students needed no new run."""
        jobs = {
            (student, one.digest): self._job(student, one)
            for student, own in versions.items()
            for one in own
            if not one.problem and self.own_work.names_a_task(one)
        }
        changed = {student for (student, _), job in jobs.items() if not self.cache.holds(job)}
        reused = len({student for student, _ in jobs} - changed)
        cancelled, pool = threading.Event(), ThreadPoolExecutor(workers)
        forker = Forker(self.job.setup, self.job.sandbox) if sys.platform == "linux" else None
        try:
            if changed and not _is_compiled():
                self.cache.run(replace(self.job, sandbox=None), cancelled)  # no student's code
            runs = {
                at: pool.submit(self.cache.run, job, cancelled, forker) for at, job in jobs.items()
            }
            return {
                student.id: [
                    self._mark(student, one, runs.get((student.id, one.digest)))
                    for one in versions[student.id]
                ]
                for student in tqdm(self.students, "Grading", leave=False, disable=None)
            }, reused
        except MachineFault as fault:
            raise InputError(f"Nothing was marked: {fault}.") from None
        finally:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            if forker:
                forker.close()

    def _job(self, student: str, submission: Submission) -> Job:
        name, format = self.assignment.name, self._format(student, submission)
        own, unseen = (
            own_seed(self.key, name, student, format),
            unseen_seed(self.key, name, student),
        )
        seeds = [own, unseen] if format == 1 else [unseen, own]
        return replace(self.job, cells=submission.runnable_code, seeds=seeds)

    def _mark(self, student: Student, submission: Submission, future: Future | None) -> Result:
        result = Result(student, submission)
        problem = submission.problem or "The notebook has none of this assignment's tasks."
        try:
            runs = future.result() if future else [Run({}, [problem])] * 2
        except MachineFault as fault:
            result.fault = f"{submission.name} could not be run, because {fault}."
            return result
        by_seed = dict(zip(self._job(student.id, submission).seeds, runs, strict=True))
        mark(result, self.assignment, self._format(student.id, submission), by_seed)
        if submission.stamp and not submission.problem:
            if (author := self.own_work.author(submission)) not in (student.id, None):
                result.flags.append(f"The notebook was handed out to {author!r:.80}.")
            elif not self.own_work.format_of(student.id, submission):
                result.flags.append("The notebook's seed is not the one that the course key gives.")
        return result

    def _name_slips(self, results: list[Result]) -> None:
        """It runs edited solutions, so it comes last, where no mark can depend on it."""
        for one in tqdm(results, "Naming slips", leave=False, disable=None):
            if one.submission:
                student, name_slips = one.student.id, self.assignment.with_slips_named
                seed = self._job(student, one.submission).seeds[0]
                format = self._format(student, one.submission)
                one.verdicts = name_slips(one.verdicts, one.answers, seed, format)

    def _sheet(self, versions: Files) -> Sheet:
        given, shown = self.own_work.given, {}
        texts = {
            student: [one.written_answer(given) for one in in_order(self.record.of(student))]
            for student in versions
        }
        for student, own in versions.items():
            last = self.history.answer_of(student)
            shown[student] = answer_in(own, self.own_work) if last is None else last
        return Sheet(self.folder / "written_marks.csv", self.assignment.written_marks, texts, shown)

    def _flags(self, result: Result, files: Files, versions: list[Submission]) -> list[str]:
        """What the instructor should know about the choice among a student's files."""
        student, best, flags = result.student.id, result.submission, []
        if best is None:
            for other, theirs in files.items():
                found = [one.name for one in theirs if self.own_work.author(one) == student]
                flags += [f"Their handout came as {name}, which is {other}'s." for name in found]
            return flags
        if result.is_blank:
            flags.append(f"{best.name} holds no answer. It may be the blank handout.")
        used = {best.name}
        if best.digest not in {one.digest for one in files[student]}:
            used.clear()
            flags.append(f"The recorded {best.name} counts. The folder has no file as good now.")
        for essay in result.essays:
            if essay.text != result.written_answer:
                flags.append(f"{essay.source} has another text, which written.html shows.")
            elif essay.text != best.written_answer(self.own_work.given):
                used.add(essay.source)
                flags.append(f"The written answer is from {essay.source}.")
        if others := [one.name for one in files[student] if one.name not in used]:
            flags.append(f"Their own best work counts. Not used: {listing(others)}.")
        late = [one.name for one in versions if one.called_late and not one.sent]
        if late and result.lateness.deadline:
            flags.append(f"The platform calls {listing(late)} late. Enter when in times.csv.")
        return flags

    def _advice(self, submission: Submission) -> str:
        author = self.own_work.author(submission)
        if author and folded(author) not in self.own_work.ids:
            return f"It was handed out to {author!r:.80}. Add that student to the roster."
        began = f"It was handed out to {author!r}, but its sender is in doubt." if author else ""
        return f"{began or 'Its owner is not known.'} Rename it to `ID.ipynb`."


def _is_compiled() -> bool:
    """Some installers leave compiling to the first import. In the sandbox it cannot be saved."""
    specs = map(find_spec, ["IPython", "shap", "statsmodels", "tensorflow"])
    return all(spec and spec.cached and Path(spec.cached).exists() for spec in specs)
