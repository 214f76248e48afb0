"""Which project a folder belongs to."""

import pytest

from retro_pipeline.core.checkouts import project_root
from retro_pipeline.core.projects import project_name


@pytest.mark.parametrize(
    "folder",
    [
        r"d:\src\shop",
        "D:\\Src\\Shop\\",
        "d:/src//shop/",
        r"\\?\D:\src\shop",
        r"D:\src\cart\..\shop\.",
        r"D:\src\shop\.claude\worktrees\tax",
        "/D:/src/shop",
        "/d/src/Shop",
        "/mnt/d/src/shop",
        "/cygdrive/d/src/shop",
    ],
)
def test_a_windows_folder_has_one_name_however_it_is_written(folder):
    assert project_name(project_root(folder)) == r"D:\src\shop"


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        (r"\\?\UNC\Files\Team\Shop", r"\\files\team\shop"),
        ("//files/team/shop/", r"\\files\team\shop"),
        (r"e:\src\shop", r"E:\src\shop"),
        ("/srv/Shop/", "/srv/Shop"),
        ("/mnt/data/Shop", "/mnt/data/Shop"),
    ],
)
def test_other_folders_stay_apart(folder, name):
    assert project_name(project_root(folder)) == name
