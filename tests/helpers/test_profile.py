import itertools

from gatepost.helpers.profile import Degree, Profile, recommend

FACTORS = ("decomposability", "spread", "difficulty", "budget")


def profile(*degrees):
    return recommend(**dict(zip(FACTORS, map(Degree, degrees), strict=True))).profile


def test_each_profile_has_its_kind_of_task():
    assert profile("low", "low", "medium", "high") == "solo"
    assert profile("high", "medium", "high", "low") == "solo"
    assert profile("low", "high", "low", "medium") == "assisted"
    assert profile("high", "low", "low", "medium") == "coordinated"
    assert profile("low", "low", "high", "high") == "high-stakes"


def test_more_of_any_factor_never_recommends_less():
    rank = list(Profile).index
    for degrees in itertools.product(Degree, repeat=4):
        for place in range(4):
            more = [*degrees[:place], Degree.HIGH, *degrees[place + 1 :]]
            assert rank(profile(*more)) >= rank(profile(*degrees))
