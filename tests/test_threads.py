import scipy.linalg  # noqa: F401
from threadpoolctl import threadpool_info, threadpool_limits

from turbostudy.threads import blas_threads_for


def threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_a_large_fit_gets_the_callers_threads_back_and_no_more():
    for given in (2, 1):
        with threadpool_limits(given):
            with blas_threads_for(0):
                assert threads() == {1}
                with blas_threads_for(5000):
                    assert threads() == {given}
            assert threads() == {given}
