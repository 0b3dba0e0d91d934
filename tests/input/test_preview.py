"""import --preview shows what would be stored, and stores nothing."""

import json

PANEL = ("Zeit;Ort;Preis\n14.03.2024 00:00;B;2,50 €\n14.03.2024 00:00;A;\n"
         "13.03.2024 00:00;B;1,00 €\n13.03.2024 00:00;A;3,00 €\n")


def preview(store, content, *arguments, **options):
    return store.run("import", "d", "-", *arguments, input=content, **options)


def test_a_preview_is_the_start_of_what_is_stored(store):
    shown = preview(store, PANEL, "--set=timezone=Europe/Berlin", "--preview", "3")
    assert not store.path.exists()
    assert shown.stderr.startswith(
        "time: Zeit\nzone: Europe/Berlin\nkeys: Ort\ntypes: Ort (text), Preis (number)\n")
    store.put("d", PANEL, "--set=timezone=Europe/Berlin")
    assert shown.stdout.splitlines() == store.read("d/latest/data.csv").splitlines()[:4]


def test_a_preview_follows_the_dataset_and_leaves_it_alone(store):
    store.put("d", PANEL)
    log = store.read("d/log.csv")
    shown = json.loads(preview(store, "zeit,ort,preis\n2024-03-15,7,\n", "--json",
                               "--preview").stdout)
    assert "separated by commas" in shown.pop("notes")
    assert shown == {
        "time": "Zeit", "zone": None, "keys": ["Ort"], "rows": [["2024-03-15 00:00:00", "7", None]],
        "columns": [{"name": "Ort", "type": "text"},
                    {"name": "Preis", "type": "number", "unit": "€"}]}
    refused = preview(store, "Zeit,Ort,Preis\n2024-03-15,A,high\n", "--preview", status=1)
    assert '"high" is not a number' in refused.stderr
    assert store.read("d/log.csv") == log


def test_a_preview_needs_a_file_and_a_sound_count(store):
    preview(store, PANEL, "--preview=0", status=2)
    store.run("import", "d", "--mode=delete", "--interval=2024", "--preview", status=2)
