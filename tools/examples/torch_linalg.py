"""A solver or a matrix function whose time is in TRSM, SYRK and GEMM. Prints its time and its relative residual."""

from collections.abc import Callable

import torch
import workload

COLUMNS = slice(None, None, 61)  # on which the residual is taken


def checked(step: Callable[[], torch.Tensor], a: torch.Tensor, x: torch.Tensor, b: torch.Tensor) -> workload.Workload:
    """For a step whose result should make a x = b, where x and b are some of the columns."""
    wide = torch.promote_types(a.dtype, torch.float64)
    a, x = a.to(wide), x.to(wide)
    residual = (a @ x - b).norm() / (a.abs() @ x.abs()).norm()
    return workload.Workload(step, torch.cuda.synchronize, {"residual": residual.item()}, burst=1)


def solve_triangular(n: int = 8192) -> workload.Workload:
    a = torch.randn(n, n, device="cuda").tril() / n**0.5 + torch.eye(n, device="cuda")
    b = torch.randn(n, n, device="cuda")

    def step() -> torch.Tensor:
        return torch.linalg.solve_triangular(a, b, upper=False)

    return checked(step, a, step()[:, COLUMNS], b[:, COLUMNS])


def inv(n: int = 12288) -> workload.Workload:
    a = torch.randn(n, n, device="cuda")
    identity = torch.eye(n, device="cuda")
    return checked(lambda: torch.linalg.inv(a), a, torch.linalg.inv(a)[:, COLUMNS], identity[:, COLUMNS])


def cholesky(n: int = 16384) -> workload.Workload:
    noise = torch.randn(n, n, device="cuda")
    a = (noise + noise.T) / (2 * n) ** 0.5 + 2.1 * torch.eye(n, device="cuda")  # eigenvalues of 0.1 to 4.1
    factor = torch.linalg.cholesky(a)
    return checked(lambda: torch.linalg.cholesky(a), factor, factor.T[:, COLUMNS], a[:, COLUMNS])


def complex_solve(n: int = 8192, dtype: torch.dtype = torch.complex64) -> workload.Workload:
    a = torch.randn(n, n, device="cuda", dtype=dtype)
    b = torch.randn(n, 1024, device="cuda", dtype=dtype)
    return checked(lambda: torch.linalg.solve(a, b), a, torch.linalg.solve(a, b)[:, COLUMNS], b[:, COLUMNS])


def complex128_solve() -> workload.Workload:
    return complex_solve(dtype=torch.complex128)


def times(a: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """a x for a vector, by PyTorch's own trees of sums: independent of cuBLAS and the shim, and no less accurate."""
    return (a * x).sum(dim=1)


def against_column(step: Callable[[], torch.Tensor], expected: torch.Tensor) -> workload.Workload:
    """For a step whose last column is known."""
    residual = (step()[:, -1] - expected).norm() / expected.norm()
    torch.cuda.empty_cache()
    return workload.Workload(step, torch.cuda.synchronize, {"residual": residual.item()}, burst=1)


def complex128_projection(plane_waves: int = 50000, bands: int = 1500) -> workload.Workload:
    """W (W^H V), as electronic-structure codes apply a projector to their wave functions."""
    w, v = torch.randn(2, plane_waves, bands, device="cuda", dtype=torch.complex128)
    return against_column(lambda: w @ (w.mH @ v), times(w, times(w.mH, v[:, -1])))


def float64_matrix_exp(n: int = 6144) -> workload.Workload:
    a = torch.randn(n, n, device="cuda", dtype=torch.float64) / n**0.5
    term = column = (torch.arange(n, device="cuda") == n - 1).double()
    for power in range(1, 30):  # the norm of a is 2, so Taylor's series has then converged
        term = times(a, term) / power
        column = column + term
    return against_column(lambda: torch.linalg.matrix_exp(a), column)


SOLVERS: dict[str, Callable[[], workload.Workload]] = {
    solver.__name__: solver
    for solver in (
        solve_triangular,
        inv,
        cholesky,
        complex_solve,
        complex128_solve,
        complex128_projection,
        float64_matrix_exp,
    )
}


def main() -> None:
    options = workload.parser(__doc__)
    options.add_argument("solver", choices=SOLVERS)
    arguments = options.parse_args()
    torch.manual_seed(0)
    workload.run(SOLVERS[arguments.solver], arguments)


if __name__ == "__main__":
    main()
