install(FILES tracelite_spark.py DESTINATION share/tracelite)
