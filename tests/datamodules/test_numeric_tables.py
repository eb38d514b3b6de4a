import pandas as pd
import pytest

from actionbench.datamodules.files.numeric_tables import read_chunks


@pytest.mark.parametrize("players", [["7", "23"], ["007", "7"], ["1.0", "1.10"], ["True", "False"], ["NA", "1e3"]])
def test_text_that_looks_like_numbers_stays_as_written(tmp_path, players):
    (tmp_path / "a.csv").write_text("player,x,y\n" + "".join(f"{player} ,1,2\n\n{player},3,4\n" for player in players))
    rows = pd.concat(read_chunks(tmp_path / "a.csv", ["x", "y"], text=["player"]))
    assert rows["player"].tolist() == [player for player in players for _ in range(2)]
    assert rows["x"].to_dict() == {2: 1, 4: 3, 5: 1, 7: 3}
