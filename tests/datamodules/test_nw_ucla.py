import json
from itertools import product

import numpy as np

SMALL = "dataset=nw_ucla", "dataset.root=all_sqe", "protocol=official"


def test_camera_3_is_tested_and_each_file_gives_its_own_label(project):
    rng = np.random.default_rng(0)
    for (action, label), person, camera in product({1: 1, 8: 7}.items(), range(1, 5), (1, 2, 3)):
        name = f"a{action:02}_s{person:02}_e00_v{camera:02}"
        saved = {"file_name": name, "skeletons": rng.normal(size=(12, 20, 3)).tolist(), "label": label}
        project.write(f"all_sqe/{name}.json", json.dumps(saved))
    output = project.call("run", *SMALL, "model=stgcn", "trainer.max_epochs=1")
    tested = project.predictions()
    assert len(tested) == 8 and tested["sample_id"].str.endswith("_v03").all()
    assert set(tested["label"]) == {"pick_up_one_hand", "donning"} and "4 groups lie on two sides" in output

    project.write(f"all_sqe/{name}.json", json.dumps(saved | {"label": 11}))
    assert f"{name}.json: its label is 11" in project.call("check", *SMALL, status=2)
