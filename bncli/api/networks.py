"""Reading and writing models."""

from bncli.files import PathLike
from bncli.formats import networks
from bncli.model.network import Network, check_network


def read_network(path: PathLike, *, encoding: str | None = None) -> Network:
    """Read a model file, or the bundled network `asia`, `alarm`, `hut` or `big_dense`.

    The extension chooses the format: `.json`, `.bif`, `.net`, `.xml`, `.bifxml`, `.xmlbif`,
    `.xdsl`, `.dsc` or `.uai`, each also with `.gz`. Without an `encoding`, text is UTF-8 or what
    the XML declares. A file that holds no valid network raises `InputError`.

    >>> import bncli
    >>> asia = bncli.read_network("asia")
    >>> asia
    <Network 'asia': 8 variables, 8 arcs>
    >>> asia.variables[0].name, asia.variables[0].states, asia.tables[0].tolist()
    ('asia', ('yes', 'no'), [0.01, 0.99])
    """
    return networks.read_network(path, encoding)


def write_network(network: Network, path: PathLike) -> None:
    """Save a network in the format of the path's extension, replacing any file there.

    `.json` keeps everything. `.bif`, `.net` and `.xml` (or `.bifxml`, `.xmlbif`) are for other
    programs, and drop the record of how the network was learned. Any of them may end in `.gz`.

    >>> import bncli, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bncli.write_network(bncli.read_network("asia"), f"{folder}/asia.net")
    ...     bncli.read_network(f"{folder}/asia.net").cpt_size
    36
    """
    check_network(network)
    networks.write_network(network, path)
