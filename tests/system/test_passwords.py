import pytest

from gatepost.system import secrets

WITH_PASSWORDS = """
mysql -u root -ps3c db
/usr/bin/mysqldump -h db -p's3c s3c' shop > dump.sql
docker login -u a -p s3c
helm registry login example.com --password=s3c
curl -su bob:s3c http://127.0.0.1:9/
curl --user "bob:s3c" http://127.0.0.1:9/
sshpass -p s3c ssh web
redis-cli -h cache -a s3c ping
sqlcmd -U sa -P "s3c"
keytool -list -storepass s3c
openssl enc -aes256 -pass pass:s3c
htpasswd -bc users bob s3c
MYSQL_PWD=s3c mysql
psql -c "alter user bob password 's3c'"
"""
WITHOUT_PASSWORDS = """
mkdir -p build && mysql -u root -p db -e 'select 1' | cp -p a b
docker run -p 3306:3306 mysql
docker login -u a --password-stdin
curl -u "$USER:$TOKEN" https://example.com/a
pytest tests/login.py -p no:cacheprovider
mysql -P3306 -p$PASSWORD
"""


@pytest.mark.parametrize("command", WITH_PASSWORDS.strip().splitlines())
def test_a_password_in_an_option_is_hidden(command):
    hidden = secrets.redact(command)
    assert "s3c" not in hidden
    assert secrets.REDACTED in hidden


@pytest.mark.parametrize("command", WITHOUT_PASSWORDS.strip().splitlines())
def test_a_like_option_that_holds_no_password_is_kept(command):
    assert secrets.redact(command) == command
