import pytest

from tests.phone.rig import Certificate


@pytest.fixture
def certificate(machine):
    """The machine's daemon trusts it."""
    certificate = Certificate(machine.root)
    machine.env["REQUESTS_CA_BUNDLE"] = str(certificate.path)
    return certificate
