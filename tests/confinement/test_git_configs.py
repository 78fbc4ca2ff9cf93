from gatepost.confinement.sandbox import _configs_in


def test_the_configs_of_nested_submodules_and_worktrees_are_found_for_cleaning(tmp_path):
    configs = [
        tmp_path / "config",
        tmp_path / "modules/vendor/lib/config",
        tmp_path / "modules/vendor/lib/modules/inner/config",
        tmp_path / "worktrees/second/config.worktree",
    ]
    for config in configs:
        config.parent.mkdir(parents=True, exist_ok=True)
        config.touch()
        config.with_name("HEAD").touch()
    assert set(_configs_in(tmp_path)) == set(map(str, configs))
