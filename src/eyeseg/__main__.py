from eyeseg.cli import app

app(prog_name="eyeseg")
