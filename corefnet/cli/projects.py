"""Annotation projects as training data."""

from functools import cache

from omegaconf import DictConfig, OmegaConf

from corefnet.annotation import exporting, learning
from corefnet.annotation.project import Project
from corefnet.annotation.store import is_project
from corefnet.document import Document
from corefnet.runs.corpora import Source


def project_source(config: DictConfig) -> Source:
    """Lets ``data.train``, ``data.dev`` and ``data.test`` name a project.

    A project that is trained on lends the run its test set and singleton rule, unless the run has its own.
    """

    @cache
    def opened(path: str) -> Project:
        with Project(path) as project:
            return project

    def documents(path: str, split: str) -> list[Document] | None:
        if not is_project(path):
            return None
        if split != "train":
            return list(opened(path).pool.test_documents().values())
        return [
            each for each in exporting.answers_only(opened(path), without_test=True) if each.mentions or each.has_labels
        ]

    trained = OmegaConf.select(config, "data.train")
    if isinstance(trained, str) and is_project(trained):
        project, data = opened(trained), config.data
        if project.pool.test_documents() and not data.test and data.dev != trained:
            data.test = trained
        if not data.singletons and (project.folder / learning.MODEL).is_dir():
            data.singletons = "keep" if project.keeps_singletons else "drop"
    return documents
