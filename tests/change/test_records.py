"""What the log says of tags and versions' times, and what saving `missing` does to stored rows."""

from conftest import Folder
from mounted import shell, table


def test_making_moving_and_removing_a_tag_is_logged(demand):
    demand.drop(table(0, 1))
    demand.drop(table(1, 1))
    script = "ln -s ../versions/1 a; ln -s ../versions/2 b; mv -T b a; rm a"
    shell(script, demand / "tags", check=True)
    user = demand.log()[0]["user"]
    assert [(entry["user"], entry["action"], entry["source"], entry["message"])
            for entry in demand.log()[2:]] == [
        (user, "tag", "a", "put on version 1"),
        (user, "tag", "b", "put on version 2"),
        (user, "tag", "a", "moved from version 1 to 2, by renaming the tag b"),
        (user, "tag", "a", "removed from version 2")]


def test_the_log_shows_the_date_that_a_version_was_given(store, demand):
    store.put("demand", table(0, 1), "--at", "2011-05-06")
    store.put("demand", table(1, 1))
    store.run("prune", "demand", "--keep", 1)
    dated, plain, prune = demand.log()
    assert dated["version_time"].startswith("2011-05-06") and dated["time"] > "2024"
    assert (plain["version_time"], prune["version_time"]) == (plain["time"], "")


SENT = ("time,id,temp,note\n2024-01-01,-7999,-7999,-7999\n2024-01-02,a,-7999.0,x\n"
        "2024-01-03,a,7999,y\n")
BLANKED = "time,id,temp,note\n2024-01-01,-7999,,-7999\n2024-01-02,a,,x\n2024-01-03,a,7999,y\n"


def test_saving_a_marker_blanks_the_stored_numbers_as_one_version(store, mount):
    store.put("d", SENT, "--set", "keys=id")
    folder = Folder(mount, "d")
    folder.settings.write_text("keys = id\nmissing = -7999\n")
    assert (folder.latest(), folder.versions()) == (BLANKED, 2)
    assert folder.log()[-1]["changed"] == "2"

    folder.settings.write_text("keys = id\nmissing = -7999,-1\n")
    assert folder.versions() == 2
    store.run("revert", "d", 1)
    folder.settings.write_text("keys = id\nmissing = -7999\n")
    assert folder.latest() == SENT


def test_a_marker_is_blanked_when_the_keys_change_too(store, mount):
    store.put("d", SENT, "--set", "keys=id,note")
    folder = Folder(mount, "d")
    folder.settings.write_text("keys = id\nmissing = -7999\n")
    assert (folder.latest(), folder.versions()) == (BLANKED, 2)


def test_a_marker_is_blanked_in_each_row_of_a_repeated_key(store, mount):
    store.put("d", "time,v\n2024-01-01,1\n2024-01-01,-7999\n2024-01-01,3\n", "--set",
              "duplicates=keep")
    folder = Folder(mount, "d")
    folder.settings.write_text("duplicates = keep\nmissing = -7999\n")
    assert folder.latest() == "time,v\n2024-01-01,1\n2024-01-01,\n2024-01-01,3\n"
