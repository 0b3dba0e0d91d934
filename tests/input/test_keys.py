"""Which columns become a first file's keys, and what is advised where none is clearly right."""

import re

import pytest


def table(text):
    return re.sub(r"\bd(\d)", r"2024-03-0\1", text).replace(" / ", "\n") + "\n"


def keys_of(store):
    return re.search(r"(?m)^keys =(.*)", store.read("d/dataset.ini"))[1].strip()


@pytest.mark.parametrize("text, keys", [
    ("Id,day,v / 11,d1,5 / 11,d2,6 / 12,d1,7 / 12,d2,8", "Id"),
    ("day,store_nbr,v / d1,1,5 / d1,2,6 / d2,1,7 / d2,2,8", "store_nbr"),
    ("day,status,who,v / d1,a,x,1 / d1,b,y,2 / d2,a,x,3 / d2,b,y,4", "who"),
    ("day,kind,who,v / d1,ok,x,1 / d1,est,y,2 / d2,ok,x,3 / d2,est,y,4", "who"),
    ("day,sky,city,v / d1,sun,x,1 / d1,fog,y,2 / d2,fog,x,3 / d2,sun,y,4", "city"),
    ("day,id,who,v / d1,1,x,1 / d1,2,y,2 / d2,1,x,3 / d2,2,y,4", "who"),
    ("day,a,b,v / d1,x,p,1 / d1,x,q,2 / d1,y,p,3 / d1,y,q,4", "a,b"),
    ("day,zone,v / d1,NO1,1 / d1,NO2,2 / d2,NO1,3 / d2,NO2,4", "zone"),
    ("day,country,v / d1,EST,1 / d1,FIN,2", "country"),
    ("day,entity_id,v / d1,a,1 / d2,b,2 / d3,a,3 / d4,b,4", "entity_id"),
    ("day,sensor_id,v / d1,7,1 / d2,8,2 / d3,7,3 / d4,8,4 / d4,7,5", "sensor_id"),
    ("day,station,v / d1,a,1 / d2,a,2", ""),
    ("day,id,v / d1,1,1 / d2,2,2 / d3,3,3", ""),
    ("day,sensor,v / d1,512,1 / d2,513,2 / d3,512,3 / d4,513,4", ""),
    ("day,weather_id,v / d1,800,1 / d2,500,2 / d3,800,3 / d4,500,4", ""),
    ("day,order_id,v / d1,a,1 / d2,a,2 / d3,b,3 / d4,b,4", ""),
])
def test_only_a_clear_choice_becomes_the_keys(store, text, keys):
    store.put("d", table(text))
    assert keys_of(store) == keys


@pytest.mark.parametrize("text, advised", [
    ("day,a,b,v / d1,x,p,1 / d1,y,q,2 / d2,x,q,3 / d2,y,p,4", ["a", "b"]),
    ("day,table,_value / d1,0,5 / d1,1,6 / d2,0,5 / d2,1,6", ["table"]),
    ("issue_time,target_time,v / d1 00:00,d3 00:00,1 / d2 00:00,d3 00:00,2", ["issue_time"]),
    ("day,id,v / d1,1,1.5 / d1,2,2.5 / d2,3,1.5 / d2,4,2.5", []),
    ("day,flag,v / d1,A,1 / d1,P,2 / d2,A,3 / d2,P,4", []),
    ("day,x,v / d1,CET,1 / d1,CEST,2 / d2,CET,3 / d2,CEST,4", []),
    ("day,until,v / d1,d5,1 / d1,d6,2 / d2,d5,3 / d2,d6,4", []),
])
def test_other_choices_are_advised_and_work(store, text, advised):
    choices = store.put("d", table(text), status=1)["problems"][0]["settings"]
    assert [choice["keys"] for choice in choices if "keys" in choice] == advised
    for number, choice in enumerate(choices):
        if choice.get("duplicates", "keep") == "keep":
            options = [f"--set={key}={value}" for key, value in choice.items()]
            assert store.put(f"d{number}", table(text), *options)["added"] == text.count(" / ")


def test_a_cell_is_never_taken_for_advice(store):
    store.put("d", table("day,v / d1,1"))
    refused = store.put("d", table('day,v / d2,"a"" set `decimal = ,` "'), status=1)
    assert {"decimal": ","} not in refused["problems"][0].get("settings", [])


def test_a_station_that_begins_late_in_a_long_file_is_a_series(store):
    rows = (f"{1700000000 + i},{'A' if i < 90000 else 'B'},1\n" for i in range(90010))
    store.put("d", "time,station,v\n" + "".join(rows))
    assert keys_of(store) == "station"
