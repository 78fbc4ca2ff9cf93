CREATE INDEX decisions_by_session ON decisions (session)
