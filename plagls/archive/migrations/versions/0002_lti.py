"""The tables of the LTI tool."""

import sqlalchemy as sa
from alembic import op

revision = "0002_lti"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "lti_platforms",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("origins", sa.JSON(), nullable=False),
        sa.Column("invitation_code", sa.Text(), nullable=True),
        sa.Column("issuer", sa.Text(), nullable=False),
        sa.Column("client_id", sa.Text(), nullable=True),
        sa.Column("deployment_ids", sa.JSON(), nullable=False),
        sa.Column("authorization_url", sa.Text(), nullable=False),
        sa.Column("token_url", sa.Text(), nullable=False),
        sa.Column("token_audience", sa.Text(), nullable=False),
        sa.Column("key_set_url", sa.Text(), nullable=False),
        sa.Column("key_set", sa.JSON(), nullable=False),
        sa.Column("key_set_fetched_at", sa.Double(), nullable=False),
        sa.Column("course_key_prefix", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_platforms")),
        sa.UniqueConstraint("invitation_code", name=op.f("uq_lti_platforms_invitation_code")),
        sa.UniqueConstraint("issuer", "client_id", name=op.f("uq_lti_platforms_issuer_client_id")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_signing_keys",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key_id", sa.Text(), nullable=False),
        sa.Column("private_pem", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_signing_keys")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "lti_course_rosters",
        sa.Column("course_id", sa.Integer(), nullable=False),
        sa.Column("platform_id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["course_id"],
            ["courses.id"],
            name=op.f("fk_lti_course_rosters_course_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_course_rosters_platform_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("course_id", name=op.f("pk_lti_course_rosters")),
    )
    op.create_index(
        op.f("ix_lti_course_rosters_course_id"), "lti_course_rosters", ["course_id"], unique=False
    )
    op.create_index(
        op.f("ix_lti_course_rosters_platform_id"),
        "lti_course_rosters",
        ["platform_id"],
        unique=False,
    )
    op.create_table(
        "lti_login_attempts",
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("nonce", sa.Text(), nullable=False),
        sa.Column("platform_id", sa.Integer(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_login_attempts_platform_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("state", name=op.f("pk_lti_login_attempts")),
    )
    op.create_index(
        op.f("ix_lti_login_attempts_expires_at"), "lti_login_attempts", ["expires_at"], unique=False
    )
    op.create_index(
        op.f("ix_lti_login_attempts_platform_id"),
        "lti_login_attempts",
        ["platform_id"],
        unique=False,
    )
    op.create_table(
        "lti_posted_reports",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("platform_id", sa.Integer(), nullable=False),
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("report_url", sa.Text(), nullable=False),
        sa.Column("asset_id", sa.Text(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("timestamp_milliseconds", sa.BigInteger(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name=op.f("fk_lti_posted_reports_assignment_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["person_id"],
            ["people.id"],
            name=op.f("fk_lti_posted_reports_person_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_posted_reports_platform_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_posted_reports")),
        sa.UniqueConstraint(
            "assignment_id",
            "report_url",
            "asset_id",
            name=op.f("uq_lti_posted_reports_assignment_id_report_url_asset_id"),
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_lti_posted_reports_assignment_id"),
        "lti_posted_reports",
        ["assignment_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_lti_posted_reports_person_id"), "lti_posted_reports", ["person_id"], unique=False
    )
    op.create_index(
        op.f("ix_lti_posted_reports_platform_id"),
        "lti_posted_reports",
        ["platform_id"],
        unique=False,
    )
    op.create_table(
        "lti_report_releases",
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name=op.f("fk_lti_report_releases_assignment_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("assignment_id", name=op.f("pk_lti_report_releases")),
    )
    op.create_index(
        op.f("ix_lti_report_releases_assignment_id"),
        "lti_report_releases",
        ["assignment_id"],
        unique=False,
    )
    op.create_table(
        "lti_submission_notices",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("platform_id", sa.Integer(), nullable=False),
        sa.Column("assignment_id", sa.Integer(), nullable=False),
        sa.Column("person_id", sa.Integer(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("report_url", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("assets", sa.JSON(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("submitted_at", sa.BigInteger(), nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.Column("submission_id", sa.Integer(), nullable=True),
        sa.Column("is_downloaded", sa.Boolean(), nullable=False),
        sa.Column("failure_count", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["assignment_id"],
            ["assignments.id"],
            name=op.f("fk_lti_submission_notices_assignment_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["person_id"],
            ["people.id"],
            name=op.f("fk_lti_submission_notices_person_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["platform_id"],
            ["lti_platforms.id"],
            name=op.f("fk_lti_submission_notices_platform_id"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["submission_id"],
            ["submissions.id"],
            name=op.f("fk_lti_submission_notices_submission_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lti_submission_notices")),
        sa.UniqueConstraint(
            "person_id",
            "assignment_id",
            "external_id",
            "report_url",
            name=op.f("uq_lti_submission_notices_person_id_assignment_id_external_id_report_url"),
        ),
        sqlite_autoincrement=True,
    )
    op.create_index(
        op.f("ix_lti_submission_notices_assignment_id"),
        "lti_submission_notices",
        ["assignment_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_lti_submission_notices_person_id"),
        "lti_submission_notices",
        ["person_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_lti_submission_notices_platform_id"),
        "lti_submission_notices",
        ["platform_id"],
        unique=False,
    )
    op.create_index(
        op.f("ix_lti_submission_notices_submission_id"),
        "lti_submission_notices",
        ["submission_id"],
        unique=False,
    )
