"""The record of erased work."""

import sqlalchemy as sa
from alembic import op

revision = "0002_erasure"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "erasure_keys",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("erased_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_erasure_keys")),
    )
