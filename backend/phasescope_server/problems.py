"""What users are told when something goes wrong, in a request or in a job."""

import errno
import logging

from sqlalchemy.exc import IntegrityError, OperationalError

from phasescope.errors import PhasescopeError
from phasescope.readers import errors
from phasescope_server.schemas import Problem, Question

log = logging.getLogger(__name__)

DISK_FULL = "The server's disk is full. Delete data sets or runs, or make room, and try again."
UPLOAD_GONE = "This upload is no longer kept. Upload the files again."
NO_MEMORY = "The server ran out of memory. Use a smaller batch, fewer terms or a larger machine."
NO_DATABASE = "The database does not answer. Try again in a moment."


def disk_is_full(error: Exception) -> bool:
    # NumPy, safetensors, tempfile and the databases each have their own way to say it.
    signs = "requested and", "No space left", "No usable temporary directory", "disk is full"
    known = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    return known or any(sign in str(error) for sign in signs)


def explain(error: Exception, where: str) -> tuple[int, Problem]:
    """An HTTP status and a message. What nobody foresaw is logged under `where`."""
    if isinstance(error, errors.Question):
        asked = Question(
            option=error.option, alternatives=list(error.alternatives), text=error.question
        )
        return 422, Problem(detail=str(error), question=asked, file=error.file)
    if isinstance(error, errors.ReadError):
        return 422, Problem(detail=str(error), file=error.file)
    if isinstance(error, PhasescopeError):
        return 422, Problem(detail=str(error))
    if disk_is_full(error):
        return 507, Problem(detail=DISK_FULL)
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return 507, Problem(detail=NO_MEMORY)
    if isinstance(error, OperationalError):
        return 503, Problem(detail=NO_DATABASE)
    if isinstance(error, IntegrityError):
        return 409, Problem(detail="Somebody changed or deleted this meanwhile. Reload.")
    log.error("%s: unexpected error", where, exc_info=error)
    detail = f"Unexpected {type(error).__name__}. The server's log has the details, under {where}."
    return 500, Problem(detail=detail)
