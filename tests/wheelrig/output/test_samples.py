import numpy as np

from wheelrig.output.samples import COLUMNS, CsvLog, Samples


def test_rows_reach_the_file_once_each_and_to_the_bit(tmp_path):
    random = np.random.default_rng(3)
    blocks = [random.normal(size=(count, len(COLUMNS))) for count in (0, 1, 1023, 1, 0, 5000, 2)]
    samples, log = Samples(), CsvLog(tmp_path / "channels.csv")
    for block in blocks:
        samples.extend(block)
        log.catch_up(samples)
    assert np.array_equal(np.loadtxt(tmp_path / "channels.csv", delimiter=",", skiprows=1), np.concatenate(blocks))
    assert np.array_equal(samples.channels()["sinkage"], np.concatenate(blocks)[:, COLUMNS.index("sinkage")])
    assert (tmp_path / "channels.csv").read_text().startswith("time,measuring,long_slip,")
