from verif.soak import configuration, soak


def test_configurations_are_seeded_and_reach_every_feature():
    cases = [configuration(0, number)[1] for number in range(1, 60) if number % 5]
    assert configuration(0, 1)[1] == cases[0] != configuration(1, 1)[1]
    kinds = {(case.kind, case.protection) for case in cases}
    assert len(kinds) == 12
    assert len({(case.faults, case.thresholds) for case in cases}) == 4
    assert len({(case.mailbox, case.mask) for case in cases}) == 4
    assert len({case.stream_width for case in cases}) == 7


def test_a_short_soak_compares_values_and_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (soaked,) = soak([3], seed=0, jobs=1, failures=tmp_path)
    assert (soaked.tally.mismatches, soaked.failure) == (0, [])
    assert soaked.tally.values_compared > 100
    assert list(tmp_path.iterdir()) == []
