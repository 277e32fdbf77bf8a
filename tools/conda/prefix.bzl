"""Finds the folder that an outside library is installed under."""

CONDA_VARIABLES = ["FERRULE_CONDA", "FERRULE_CACHE"]

def conda_prefix(repository_ctx, environment):
    """Installs one of tools/conda/environments, if the build runs under bazelw with a conda client.

    Args:
      repository_ctx: the calling repository rule's context.
      environment: the name of the list of packages.

    Returns:
      The environment's folder, or None where the machine's own libraries are to be used.
    """
    if not repository_ctx.os.environ.get("FERRULE_CONDA"):
        return None

    # Reading the list makes Bazel fetch again when it changes.
    repository_ctx.read(Label("//tools/conda:environments/%s.txt" % environment))
    repository_ctx.report_progress("Installing %s from conda-forge" % environment)
    script = repository_ctx.path(Label("//tools/conda:environment.sh"))
    result = repository_ctx.execute([script, environment], timeout = 7200)
    if result.return_code != 0:
        fail(result.stderr)
    return result.stdout.strip()
