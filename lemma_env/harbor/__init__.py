"""Problems as self-contained tasks for Harbor, which runs agents in containers."""

from lemma_env.harbor.export import export_tasks

__all__ = ["export_tasks"]
