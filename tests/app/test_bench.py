import json


def test_json_names_the_hardware_and_precision_and_gives_the_snr_beside_each_time(act):
    report = json.loads(
        act("bench", "--json", "--backend", "cpu", "--setting", "fast,standard", "--seconds", "0.01").stdout
    )
    fast, standard = report["results"]
    assert (fast["setting"], standard["setting"]) == ("fast", "standard")
    for row in fast, standard:
        assert row["hardware"]
        assert row["precision"] == "single"
        assert 0 < row["transform_s"]["min"] <= row["transform_s"]["mean"] <= row["transform_s"]["max"]
        assert 15 < row["snr_db"]["mean"] < 17
        assert "speedup" not in row


def test_a_back_end_that_fails_is_listed_and_the_rest_go_on(act, sample):
    table = act("bench", sample, "--backend", "abacus,cpu", "--setting", "reference", "--seconds", "0.01").stdout
    assert "abacus reference failed: there is no back end 'abacus'" in table
    assert any(line.split()[:2] == ["cpu", "reference"] for line in table.splitlines())
