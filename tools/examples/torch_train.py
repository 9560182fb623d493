"""Training steps of a model the size of GPT-2 small, on 8 x 512 random tokens. Prints the last loss and the time.

Under torchrun every rank trains on the same batch, so the loss is that of a single process.
"""

import argparse
import os
from collections.abc import Callable

import torch
import workload
from torch import Tensor, distributed, nn
from torch.nn import functional

VOCABULARY, WIDTH, HEADS, BATCH, TOKENS = 50257, 768, 12, 8, 512
STEPS_BEFORE_CAPTURE = 2


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.to_qkv = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.project = nn.Linear(WIDTH, WIDTH)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU("tanh"), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (part.view(BATCH, TOKENS, HEADS, -1).transpose(1, 2) for part in self.to_qkv(x).split(WIDTH, dim=2))
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.project(attended.transpose(1, 2).reshape(x.shape))
        return x + self.feed_forward(x)


class Model(nn.Module):
    def __init__(self, layers: int) -> None:
        super().__init__()
        self.words = nn.Parameter(0.02 * torch.randn(VOCABULARY, WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(TOKENS, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(layers)), nn.LayerNorm(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.linear(self.blocks(functional.embedding(tokens, self.words) + self.positions), self.words)


def make_model(layers: int) -> nn.Module:
    torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")) % torch.cuda.device_count())
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = Model(layers)
    if "RANK" not in os.environ:
        return model
    shares_a_gpu = int(os.environ["LOCAL_WORLD_SIZE"]) > torch.cuda.device_count()  # which NCCL refuses
    distributed.init_process_group("gloo" if shares_a_gpu else "nccl")
    return nn.parallel.DistributedDataParallel(model)


def captured(step: Callable[[], None]) -> Callable[[], None]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(STEPS_BEFORE_CAPTURE):
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def prepare(arguments: argparse.Namespace) -> workload.Workload:
    torch.set_float32_matmul_precision("high" if arguments.tf32 else "highest")
    model = make_model(arguments.layers)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True, capturable=arguments.graph)
    text = torch.randint(VOCABULARY, (BATCH, TOKENS + 1), device="cuda")
    last_loss = torch.zeros((), device="cuda")

    def eager_step() -> None:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=arguments.bf16, cache_enabled=not arguments.graph):
            loss = functional.cross_entropy(model(text[:, :-1]).flatten(0, 1), text[:, 1:].flatten())
        loss.backward()
        optimizer.step()
        last_loss.copy_(loss.detach())

    replay = captured(eager_step) if arguments.graph else None

    def step() -> None:  # holds eager_step, and so the tensors that a graph refers to
        (replay or eager_step)()

    for _ in range(arguments.steps - (STEPS_BEFORE_CAPTURE if arguments.graph else 0)):
        step()
    figures = {"loss": last_loss.item()}
    torch.cuda.empty_cache()
    return workload.Workload(step, torch.cuda.synchronize, figures, burst=3)


if __name__ == "__main__":
    parser = workload.parser(__doc__)
    parser.add_argument("--layers", type=int, default=12)
    parser.add_argument("--steps", type=int, default=10, help="before the loss is read (default: %(default)s)")
    parser.add_argument("--tf32", action="store_true", help="allow TF32")
    parser.add_argument("--bf16", action="store_true", help="multiply in BF16, by autocast; the default is FP32")
    parser.add_argument("--graph", action="store_true", help="replay the step from a CUDA graph")
    parsed = parser.parse_args()
    if parsed.graph and parsed.steps < STEPS_BEFORE_CAPTURE:
        parser.error(f"--graph needs at least {STEPS_BEFORE_CAPTURE} steps")
    workload.run(lambda: prepare(parsed), parsed)
    if distributed.is_initialized():
        distributed.destroy_process_group()
