import json

import pytest

from turbostudy import InputError, Study, StudyStopped
from turbostudy.studies.executors.claims import Claim
from turbostudy.studies.journal import Journal
from turbostudy.studies.outcome import PASSING
from turbostudy.studies.setbacks import Waiting
from turbostudy.studies.setup import Setup

ANSWER = "echo y = {{x}} > out.txt"


def test_four_ways_to_fail_each_have_a_cause_and_a_log_and_leave_nothing_running(bench):
    bench.write("case/out.txt", "y = 99")
    script = """echo working on {{x}}
    case {{x}} in
    1) exit 3;;
    2) sleep 600 & echo $! $$ >> ../../../pids; setsid sh -c 'sleep 600 & echo $! >> ../../../pids'; wait;;
    3) ;;
    4) echo y = NaN > out.txt;;
    5) sleep 600 & echo $! >> ../../../pids; echo y = 1.5D+01 > out.txt;;
    esac"""
    bench.solver(script, "timeout = 3", range(1, 6))
    runs = bench.run(workers=2)
    assert runs["cause"].tolist() == [
        "solve.sh exited with status 3",
        "timed out after 3 s",
        "the solver wrote no out.txt",
        "y is nan, not a finite number",
        "",
    ]
    assert runs["y"].dropna().tolist() == [15]
    assert bench.lines() == list("12345")
    for x, run in runs["run"].items():
        assert f"working on {x}" in (bench.out / f"runs/{run:04d}/turbostudy.log").read_text()
    assert len(bench.lines("pids")) >= 3
    assert not bench.survivors()


def test_a_missing_licence_is_retried_at_its_own_point_and_a_choke_is_not(bench):
    script = f"""cd ..; echo {{{{x}}}}{{{{point}}}} >> ../../../tries; cd - > /dev/null
    if [ {{{{x}}}}{{{{speed}}}} = 12 ] && mkdir ../once; then echo 'No licence available' > solver.log; exit 1; fi
    echo License checkout succeeded
    [ {{{{x}}}} = 2 ] && exit 1
    {ANSWER}"""
    bench.solver(script, more="[points.low]\nspeed = 1\n[points.high]\nspeed = 2")
    runs = bench.run()
    assert runs["status"].tolist() == ["ok", "failed"]
    assert bench.lines("tries") == ["1high", "1high", "1low", "2low"]
    assert "No licence" in next(bench.out.glob("attempts/*high-1/solver.log")).read_text()


def test_a_fault_that_lasts_stops_the_study_and_fails_no_design(bench):
    bench.solver(f"[ -e ../../../up ] || exit 75\n{ANSWER}", "retries = 1", range(9))
    with pytest.raises(StudyStopped, match="still pending"):
        bench.run()
    assert len(bench.lines()) == 4
    bench.write("up", "")
    assert (bench.run()["status"] == "ok").all()


@pytest.mark.parametrize(
    ("line", "passing"),
    [
        ("FlexNet Licensing error:-4,132", True),
        ("Licensed number of users already reached.", True),
        ("Unable to check out a license for cfd_base", True),
        ("ERROR: license server is down", True),
        ("srun: error: Node failure on n042", True),
        ("Checked out 1 license of ccmpsuite", False),
        ("Distributed under the GNU General Public License", False),
        ("negative volume at node 1042", False),
    ],
)
def test_passing_faults_are_told_from_banners(line, passing):
    assert bool(PASSING.search(line)) == passing


def test_first_runs_that_fail_alike_stop_the_study_with_the_log(bench):
    bench.solver("echo cannot open mesh {{x}}; exit 2", levels=range(30))
    with pytest.raises(StudyStopped, match=r"(?s)first 5 runs.*status 2.*cannot open mesh"):
        bench.run()
    assert len(bench.lines()) == 5
    bench.solver(ANSWER, levels=range(30))
    assert (bench.run()["status"] == "ok").all()


def test_values_reach_commands_as_data(bench):
    awkward = ["a b; touch made", "$(touch made)", "it's `touch made`\""]
    keys = """kind = 'command'
    template = 'case'
    commands = [
        "printf '%s|' {{name}} \\"<{{name}}>\\" '<{{name}}>' > shell.txt",
        ["cp", "case.in", "{{name}}"],
        "echo y = {{x:.2f}}",
    ]
    read.y.pattern = 'y = (\\S+)'"""
    (bench.folder / "case/case.in").write_bytes(b"\xb0 {{ x }}\r\n{{name}}")
    bench.study(keys, [1], variables=f"name = {{ choices = {json.dumps(awkward)} }}")
    runs = bench.run()
    assert (runs["y"] == 1).all()
    for run, name in zip(runs["run"], runs["name"], strict=True):
        folder = bench.out / f"runs/{run:04d}"
        assert (folder / "shell.txt").read_text() == f"{name}|<{name}>|<{name}>|"
        assert (folder / name).read_bytes() == b"\xb0 1\r\n" + name.encode()
    assert not list(bench.folder.rglob("made"))


@pytest.mark.parametrize(
    ("script", "keys", "complaint"),
    [
        ("echo {{nmae}}", "", r"solve.sh: \{\{nmae\}\} is not a variable.*did you mean 'name'"),
        ("echo {{name}}", "", r'take for code; write "\$TURBOSTUDY_name"'),
        ("echo {{x:q}}", "", "cannot format"),
        ("true", "", "'name' never reaches the solver"),
        ("true", "results = '../old.json'", "inside the run's own folder"),
        ("echo $TURBOSTUDY_name", "requires.no_such_solver = 'load its module'", "not on PATH; load its module"),
    ],
)
def test_mistakes_are_refused_before_any_run(bench, script, keys, complaint):
    bench.solver(script, keys, variables="name = { choices = ['a;b', 'c'] }")
    with pytest.raises(InputError, match=complaint):
        bench.run()
    assert not bench.lines()


def test_an_edited_template_is_not_mixed_with_old_runs(bench):
    bench.solver(ANSWER)
    bench.run()
    bench.solver(ANSWER, "timeout = 99\nlicences = 1")
    bench.run()
    bench.solver(f"{ANSWER}; echo finer mesh")
    with pytest.raises(InputError, match=r"the file solve\.sh has changed"):
        bench.run()
    assert bench.lines() == ["1", "2"]


def test_responses_are_read_from_json_tables_and_histories_in_the_declared_units(bench):
    keys = """kind = 'command'
    command = 'solver {{x}}'
    [evaluator.read]
    eta = { file = 'r.json', key = 'rotor.eta' }
    drop = { file = 'r.csv' }
    torque = { file = 'torque*.out', unit = 'N-m', factor = -1 }
    [responses]
    drop.unit = 'kPa'
    torque.unit = 'kN*m'"""
    evaluator = Setup(Study.from_file(bench.study(keys))).evaluator
    bench.write("r.json", '{"rotor": {"eta": 0.9}}')
    bench.write("r.csv", "name;drop [bar]\nfan;1,5\n")
    header = '"t"\n"Iteration" "torque"\n("Iteration" "torque")\n'
    bench.write("torque.out", header + "".join(f"{i} {-i}\n" for i in range(1, 60)))
    with pytest.raises(Exception, match="torque is still drifting"):
        evaluator.read(bench.folder, {})
    bench.write("torque_1.out", header + "".join(f"{i} -50\n" for i in range(50, 200)))
    assert evaluator.read(bench.folder, {}).values == pytest.approx({"eta": 0.9, "drop": 150, "torque": 0.05})


def test_a_trial_shows_what_was_read_and_is_not_paid_again(bench, command):
    study = bench.solver("echo no mesh; exit 1")
    status, _, errors = command("check", study, "--trial")
    assert (status, "no mesh" in errors) == (1, True)
    bench.solver(ANSWER)
    status, output, _ = command("check", study, "--trial")
    assert (status, "  y = 1\n" in output) == (0, True)
    bench.run()
    assert bench.lines() == ["1", "1", "2"]


def test_queue_jobs_are_capped_by_licences_and_polled_across_a_kill(bench):
    bench.write("case/submit.sh", "echo {{x}} >> ../../../calls; echo Submitted batch job 70{{x}}")
    bench.write("case/poll.sh", f"echo $1 >> ../../../polled; [ -e ../../../go ] && {ANSWER} || echo RUNNING")
    keys = """kind = 'command'
    template = 'case'
    licences = 2
    queue = { submit = 'sh submit.sh', poll = 'sh poll.sh {{job}}', every = 0.05 }
    read.y = { file = 'out.txt', pattern = 'y = (\\S+)' }"""
    bench.study(keys, range(1, 5))
    process = bench.start()
    bench.until(lambda: len(bench.lines("polled")) > 6)
    process.kill()
    process.wait()
    journal = Journal.read(bench.out)
    assert sorted(journal.job(key)["id"] for key in journal.unfinished) == [f"70{x}" for x in bench.lines()]
    assert len(bench.lines()) == 2
    bench.write("go", "")
    assert bench.run()["y"].tolist() == [1, 2, 3, 4]
    assert bench.lines() == list("1234")


def test_a_queue_that_does_not_answer_loses_no_job(bench):
    poll = "[ -e ../../../go ] || { echo Unable to contact controller; exit 1; }; echo y = 5 > out.txt"
    keys = f"""kind = 'command'
    queue = {{ submit = 'echo {{{{x}}}} | tee -a ../../../calls', poll = '{poll}', every = 0.001 }}
    read.y = {{ file = 'out.txt', pattern = 'y = (\\S+)' }}"""
    bench.study(keys)
    with pytest.raises(StudyStopped, match="does not answer: Unable to contact"):
        bench.run()
    bench.write("go", "")
    assert bench.run()["y"].tolist() == [5, 5]
    assert bench.lines() == ["1", "2"]


def test_a_converter_is_run_a_speed_ratio_at_a_time_with_its_blades_in_the_folder(bench):
    script = """test -s geometry/turbine.stl || exit 1
    awk -v s={{speed_ratio}} 'BEGIN { print "pump,turbine,stator\\n100," (125 * s - 200) "," (100 - 125 * s) }'"""
    bench.write("case/solve.sh", f": {{{{x}}}}\n{script} > torques.csv")
    keys = """kind = 'command'
    template = 'case'
    command = 'sh solve.sh'
    converter = { files = 'torques.csv', pump_speed = 2000 }
    geometry = { machine = { kind = 'torque_converter' }, rows = 'turbine' }"""
    points = "".join(f"[points.sr{round(10 * ratio)}]\nspeed_ratio = {ratio}\n" for ratio in (0, 0.4, 0.7, 0.9))
    bench.study(keys, [1], points, variables="thickness = { levels = [1.2, 9] }")
    runs = bench.run().set_index("thickness")
    assert "touch each other" in runs.loc[9, "cause"]
    names = ["stall_torque_ratio", "peak_efficiency", "stall_k_factor", "sr7.past_coupling", "sr9.past_coupling"]
    assert runs.loc[1.2, names].tolist() == pytest.approx([2, 0.8, 200, 0, 1], abs=1e-4)


def test_mending_how_a_response_is_read_runs_no_solver_again(bench):
    study = bench.solver(
        "echo y is {{x}} and z is 2{{x}} > out.txt; [ {{x}} != 3 ] || echo > out.txt", levels=(1, 2, 3)
    )
    assert (bench.run()["status"] == "failed").all()
    bench.write("study.toml", study.read_text().replace("y = (", "y is ("))
    assert bench.run()["y"].dropna().tolist() == [1, 2]
    assert bench.lines() == list("123")
    second = (
        study.read_text() + "\nz = { file = 'out.txt', pattern = 'z is (\\S+)', unit = 'm' }\n[responses]\nz.unit = 'm'"
    )
    bench.write("study.toml", second.replace("z is", "z as"))
    with pytest.raises(InputError, match=r"fails on run 1 \(out.txt: nothing matches"):
        bench.run()
    bench.write("study.toml", second)
    assert bench.run()["z"].dropna().tolist() == [21, 22]
    bench.write("study.toml", second.replace("z.unit = 'm'", "z.unit = 'cm'"))
    assert bench.run()["z"].dropna().tolist() == [2100, 2200]
    assert bench.lines() == list("123")


def test_a_trial_with_a_wrong_pattern_is_paid_for_once(bench, command):
    study = bench.solver("echo y is {{x}} > out.txt")
    for pattern, answer in (("y = (", 1), ("y as (", 1), ("y is (", 0)):
        bench.solver("echo y is {{x}} > out.txt")
        bench.write("study.toml", study.read_text().replace("y = (", pattern))
        assert command("check", study, "--trial")[0] == answer
    assert bench.lines() == ["1"]


def test_a_script_that_cannot_start_is_refused_with_the_reason(bench):
    bench.solver(ANSWER)
    (script := bench.folder / "case/solve.sh").chmod(0o644)
    with pytest.raises(InputError, match="is not executable"):
        bench.run()
    bench.write("case/solve.sh", script.read_text().replace("\n", "\r\n"))
    with pytest.raises(InputError, match="Windows line endings"):
        bench.run()


@pytest.mark.parametrize(("seconds", "attempts"), [(1, 7), (3600, 3)])
def test_a_fault_at_the_end_of_a_long_run_gets_only_its_retries(seconds, attempts):
    waiting, made = Waiting(retries=2, first_wait=0), 0
    waiting.add((1, ""), 0)
    while waiting.due(alone=False):
        made += 1
        waiting.after_fault((1, ""), "lost a node", seconds)
        waiting.after_result()
    assert (made, waiting.set_aside) == (attempts, {(1, ""): "lost a node"})


def test_mending_the_reading_keeps_the_runs_under_way(bench):
    study = bench.solver("[ {{x}} = 1 ] || until [ -e ../../../go ]; do sleep 0.05; done; echo y is {{x}} > out.txt")
    process = bench.start()
    bench.until(lambda: len(bench.lines()) == 2)
    process.kill()
    bench.write("study.toml", study.read_text().replace("y = (", "y is ("))
    with pytest.raises(InputError, match="run 2 is under way"):
        bench.run()
    bench.write("go", "")
    bench.until(lambda: all(claim.stored() for claim in Claim.all(bench.out)))
    assert bench.run()["y"].tolist() == [1, 2]
    assert bench.lines() == ["1", "2"]


@pytest.mark.parametrize(
    ("line", "statuses"),
    [
        ("./solve.sh | tee log", ["ok", "failed"]),
        ("yes | ./solve.sh && echo on", ["ok", "failed"]),
        ("./solve.sh; grep warning out.txt | wc -l", ["ok", "ok"]),
    ],
)
def test_a_pipe_hides_no_crash_and_invents_none(bench, line, statuses):
    study = bench.solver(ANSWER + "; [ {{x}} = 1 ]")
    study.write_text(study.read_text().replace("'./solve.sh'", f"'{line}'"))
    assert bench.run()["status"].tolist() == statuses


@pytest.mark.parametrize(
    ("file", "good", "bad"),
    [
        ("out.json", '{"y": 1, "converged": true}', '{"y": 2, "converged": false}'),
        ("out.json", '{"y": 1, "status": "no errors"}', '{"y": 2, "status": "solver diverged"}'),
        ("out.json", '{"y": 1, "solver": {"converged": "yes"}}', '{"y": 2, "solver": {"converged": false}}'),
        ("out.json", '{"y": 1, "status": "converged (error < 1e-6)"}', '{"y": 2, "status": "not_converged"}'),
        ("out.csv", "y,Converged\n1,yes", "y,Converged\n2,no"),
    ],
)
def test_a_results_file_can_say_that_its_run_failed(bench, file, good, bad):
    bench.write("case/1.txt", good)
    bench.write("case/2.txt", bad)
    bench.study(f"kind = 'command'\ntemplate = 'case'\ncommand = 'cp {{{{x}}}}.txt {file}'\nresults = '{file}'")
    assert bench.run()["status"].tolist() == ["ok", "failed"]
