"""How Snakemake was called. No other module looks into its `workflow` object.

The executor's settings and `workflow.cores` are documented. For the rest, Snakemake documents the
classes of its settings but not how a Snakefile reaches them, so check this file at each upgrade.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import yaml
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

_DEFAULT_JOBS_PER_SECOND = 100  # of Snakemake's --max-jobs-per-timespan


class Invocation:
    """`workflow` and `rules` are the Snakefile's."""

    def __init__(self, workflow: Any, rules: Any) -> None:
        self._workflow, self._rules = workflow, rules
        self.home = Path(str(workflow.current_basedir))  # the folder of longtail's Snakefile
        self.is_main_process = bool(workflow.is_main_process)  # or else one job, on a cluster

    @property
    def cores(self) -> int:
        try:
            return int(self._workflow.cores)
        except WorkflowError:  # --dag and --report are run without any
            return 1

    @property
    def really_runs(self) -> bool:
        """False for a dry run, and for commands such as --dag and --report."""
        if not (self.is_main_process and (executor := self._workflow.executor_plugin)):
            return False
        return not (executor.common_settings.dryrun_exec or executor.common_settings.touch_exec)

    @property
    def is_on_cluster(self) -> bool:
        executor = self._workflow.executor_plugin
        return bool(executor and executor.common_settings.non_local_exec)

    @property
    def until(self) -> Collection[str]:
        """The rules that --until names."""
        return set(self._workflow.dag_settings.until)

    @property
    def forces_all(self) -> bool:
        return bool(self._workflow.dag_settings.forceall)

    @property
    def forced(self) -> Collection[str]:
        """The rules and files that --forcerun or --force names."""
        settings = self._workflow.dag_settings
        return {*settings.forcerun, *(settings.targets if settings.forcetargets else ())}

    def name_of(self, rule: str) -> str:
        """Return the name of one of longtail's rules, to which a module's user may have added."""
        return str(getattr(self._rules, rule).rule.name)

    def has_rule_for(self, path: Path) -> bool:
        return any(rule.is_producer(str(path)) for rule in self._workflow.rules)

    def study_sources(self, config: Mapping[str, Any]) -> tuple[list[Path], dict[str, Any]]:
        """Return the files that the study is read from, and the keys that are laid over them.

        Where `config` holds just what files say, they are read again: Snakemake takes the language
        `no` for False, and cannot name the line of a mistake.
        """
        settings = self._workflow.config_settings
        given, overrides = list(settings.configfiles), dict(settings.config)
        if config == settings.overwrite_config and (given or "corpora" not in config):
            return given or [self.home / "config.yaml"], overrides
        files = [*(Path(file) for file in self._workflow.configfiles if file not in given), *given]
        in_files: dict[str, Any] = {}
        for keys in (*(yaml.safe_load(file.read_bytes()) for file in files), overrides):
            update_config(in_files, keys or {})
        return (files, overrides) if files and in_files == config else ([], dict(config))

    def give_jobs(self, copies: Mapping[Path, Path]) -> None:
        """Have the jobs on a cluster read these copies in place of the files of --configfile."""
        settings = self._workflow.config_settings
        settings.configfiles = [copies.get(file, file) for file in settings.configfiles]

    def lift_default_rate_limit(self) -> None:
        """Spare the trainings a scheduler that is never at rest. A stricter limit stays.

        Under any limit on starting jobs, Snakemake looks at all waiting jobs each second, once for
        every job that has finished. In a large study, that can take a whole core.
        """
        settings = self._workflow.scheduling_settings
        limit = settings.max_jobs_per_timespan
        if limit and limit.max_jobs >= _DEFAULT_JOBS_PER_SECOND * limit.timespan:
            settings.max_jobs_per_timespan = None
